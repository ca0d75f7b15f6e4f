#include "api/names.h"
#include "plan/core/fencing.h"
#include "plan/rules/rules.h"

// CAs and leaves. Trust changes only when a member restarts, which is the roll's work.
namespace quorate::plan {
namespace {

constexpr Duration kAuthorityRenewal = std::chrono::days(180);

// Why the side needs a new newest CA; empty if it does not.
std::string reason_for_authority(const PlanContext& cluster, api::Side side) {
  const Tls& tls = cluster.tls(side);
  // Only the members can say whether they depend on a CA, and which.
  const auto may_tell = [&](const Member& it) {
    return !is_blank(it) && !cluster.health_of(it).is_gone && !is_named_dead(cluster, it.name);
  };
  const bool any_may_tell = cluster.ledger.bootstrapped && cluster.first_member(may_tell) != nullptr;
  // The first members of an epoch start with TLS if that is still in use, though the spec has changed since.
  const bool new_members_need_one = !any_may_tell && tls.in_use() && !tls.usable();
  if (cluster.spec.tls.of(side).mode == api::TlsMode::Disabled && !new_members_need_one) return {};
  const std::optional<Authority>& source = tls.keyring().source;
  if (tls.has_source() && !source) return {};
  const std::string name = api::side_name(side);

  if (!tls.usable()) {
    const bool heard = cluster.first_member([](const Member& it) { return it.report && !is_blank(it); }) != nullptr;
    if (!heard && any_may_tell) return {};
    if (source) return format("taking the {} CA from its Secret", name);
    return tls.lost() && cluster.ledger.bootstrapped ? "" : format("making the {} CA", name);
  }
  const Authority& newest = tls.newest();
  if (source) {
    const bool is_new = source->id != newest.id || source->origin != newest.origin;
    return is_new ? format("adding the {} CA that its Secret now holds", name) : "";
  }
  if (newest.origin != Origin::Own) return format("making a {} CA, since the spec no longer names one", name);
  if (newest.not_after - cluster.now > kAuthorityRenewal) return {};
  return format("making a new {} CA, since the present one ends on {}", name, format_time(newest.not_after));
}

// The newest CA whose clients every member accepts.
const Authority* issuer_for_applications(const PlanContext& cluster) {
  const Tls& tls = cluster.client_tls;
  const std::optional<ClientSecret>& published = cluster.seen.client_secret;
  const Authority* chosen = nullptr;
  for (const Authority& authority : tls.keyring().authorities) {
    if (!authority.can_issue || authority.origin == Origin::Provided || authority.not_after <= cluster.now) continue;
    const bool in_use = published && published->authority == authority.id;
    if (in_use || tls.all_trust(authority) || (chosen == nullptr && !published)) chosen = &authority;
  }
  return chosen;
}

}  // namespace

Decision keep_authorities(const PlanContext& cluster) {
  const bool running = cluster.ledger.bootstrapped;
  Step step{.type = running ? Operation::Update : Operation::Create, .description = ""};
  std::vector<std::string> parts;
  if (!cluster.seen.has_control_ca) {
    step.actions.emplace_back(MakeControlCa{});
    parts.emplace_back(running ? "making a new control CA, since its Secret is gone or altered"
                               : "making the control CA");
  }
  for (const api::Side side : kSides) {
    std::string reason = reason_for_authority(cluster, side);
    if (reason.empty()) continue;
    const bool recover = !cluster.tls(side).usable();
    step.actions.emplace_back(AddAuthority{side, recover, ""});
    parts.push_back(std::move(reason));
    if (recover && !recorded_authority(cluster.ledger, side).empty()) {
      // What is recovered need not hold the recorded CA. Forgetting it first makes the step safe to cut off.
      api::Ledger ledger = cluster.ledger;
      (side == api::Side::Client ? ledger.client_authority : ledger.peer_authority).clear();
      if (cluster.tls(side).keyring().state == Keyring::State::Intact) return record(ledger);
    }
  }
  if (step.actions.empty()) return Pass{};
  step.description = join(parts, "; ");
  if (running) step.notice = cluster.seen.has_control_ca ? Notice::Event : Notice::Warning;
  return step;
}

Decision issue_leaves(const PlanContext& cluster) {
  Batch batch;
  for (const Member& member : cluster.members) {
    if (has_lost_its_data(member)) continue;
    for (const api::Side side : kSides) {
      const Tls& tls = cluster.tls(side);
      const Authority* issuer = tls.in_use() && tls.usable() ? tls.issuer_for(member) : nullptr;
      if (issuer == nullptr) continue;
      batch.add(member.name,
                IssueLeaf{member.name, side, issuer->id, tls.profile_for(member, *issuer), tls.names_for(member)});
    }
  }
  return batch.step(Operation::Maintain, "issuing certificates to");
}

Decision publish_client_secret(const PlanContext& cluster) {
  const Tls& tls = cluster.client_tls;
  const std::optional<ClientSecret>& published = cluster.seen.client_secret;
  const auto step = [&](const char* doing, const std::string& authority) {
    return Step{Operation::Maintain,
                format("{} the Secret {}", doing, api::client_secret_name(cluster.seen.metadata.name)),
                {PublishClientSecret{authority}}};
  };
  if (tls.in_use() && !tls.usable()) return Pass{};
  const bool managed = tls.in_use() && std::ranges::any_of(tls.keyring().authorities, [](const Authority& authority) {
                         return authority.origin != Origin::Provided;
                       });
  if (!managed) return published ? Decision(step("withdrawing", "")) : Pass{};

  const Authority* issuer = issuer_for_applications(cluster);
  if (issuer == nullptr) return Pass{};
  const bool is_peers_too = std::ranges::count(cluster.peer_tls.keyring().authorities, issuer->id, &Authority::id) > 0;
  if (published && (published->has_address || !is_peers_too) && published->authority == issuer->id &&
      published->trust == tls.ids() && !tls.is_due(published->not_after, *issuer)) {
    return Pass{};
  }
  return step("publishing", issuer->id);
}

Decision drop_old_authorities(const PlanContext& cluster) {
  // A node may hold a member that no survey has found yet.
  if (cluster.policy.traits.may_hide_members && (cluster.reference_member() == nullptr || cluster.has_strangers()))
    return Pass{};
  for (const api::Side side : kSides) {
    const Tls& tls = cluster.tls(side);
    if (!tls.in_use() || !tls.usable() || tls.keyring().authorities.size() == 1 || tls.held()) continue;
    const std::string& newest = tls.newest().id;
    const auto may_depend_on_old = [&](const Member& member) {
      if (!member.report) return true;
      const std::optional<api::Leaf>& leaf = leaf_of(*member.report, side);
      return leaf && leaf->authority != newest;
    };
    if (recorded_authority(cluster.ledger, side) != newest || !tls.all_trust(tls.newest())) continue;
    if (cluster.first_member(may_depend_on_old) != nullptr) continue;
    return Step{Operation::Update,
                format("dropping the old {} CA", api::side_name(side)),
                {DropOldAuthorities{side}},
                {},
                Notice::Event};
  }
  return Pass{};
}

}  // namespace quorate::plan
