#include "plan/rules/rules.h"

// A change that breaks a member is recorded as rejected. The target then falls back, and the member with it.
namespace quorate::plan {
namespace {

constexpr int kCrashesThatReject = 2;
constexpr Duration kGraceForFinalProblems = 15s;
constexpr Duration kRetryAfter = 1h;

struct Breakage {
  std::string last_error;
  bool may_pass = false;
};

std::optional<Breakage> breakage_of(const PlanContext& cluster, const Member& member) {
  const Host& host = member.host;
  if (std::string refusal = cluster.refusal_of(member); !refusal.empty()) {
    return Breakage{std::move(refusal), !host.refusal.empty()};
  }
  if (has_lost_its_data(member) || host.node_lost || host.fit == Fit::Stale) return std::nullopt;
  if (!cluster.policy.shows_effect_of_change(member)) return std::nullopt;
  if (const auto& report = member.report) {
    if (!report->fence.empty() || awaits_first_start(member)) return std::nullopt;
    const api::Version found = api::parse_version(report->version);
    if (found.known() && found.minor != member.spec.settings.version.minor) {
      return Breakage{format("its image holds etcd {}, not {}", found.text(), member.spec.settings.version.text())};
    }
    if (report->assigned != cluster.config_for(member)) return std::nullopt;
    if (turns_clients_away(member, cluster.now) && report->running == report->assigned)
      return Breakage{report->client_port_problem};
    if (is_serving(member)) return std::nullopt;
    // A join also fails for want of its peers, which is no fault of the change. Those crashes are counted for a while.
    const bool has_started = is_in(member, api::EtcdState::Learning) || is_in(member, api::EtcdState::WaitingForQuorum);
    if (report->crashes >= kCrashesThatReject && !has_started) {
      // So does the older release, if a downgrade had to be cancelled for a joiner.
      return Breakage{report->last_error, is_blank(member) || api::tells_of_newer_data(report->last_error)};
    }
  }
  const Duration waited = cluster.now - std::max(member.spec.changed_at, down_since(member, member.spec.changed_at));
  const Duration limit = cluster.spec.recovery.start_timeout;
  if (!member.report && host.problem_is_final) {
    const bool refused = host.state == HostState::Absent;
    if (refused || waited >= std::min(limit, kGraceForFinalProblems)) return Breakage{host.problem, true};
  }
  // A learner may be slow, and a member that waits for the others is not at fault.
  const bool is_its_turn = !is_blank(member) && !is_in(member, api::EtcdState::Learning) &&
                           (cluster.reference_member() != nullptr || !is_in(member, api::EtcdState::WaitingForQuorum));
  if (host.ready || host.busy || !is_its_turn || waited < limit) return std::nullopt;
  return Breakage{format("after {} it {}", format_duration(limit), condition_of(member)), true};
}

}  // namespace

Decision reject_broken_change(const PlanContext& cluster) {
  const auto& good = cluster.ledger.last_known_good;
  if (!good || cluster.hibernating() || !cluster.can_assign()) return Pass{};
  const bool agent_is_new = cluster.ledger.agent_image != good->agent_image;
  const Member* unwell = cluster.first_member([&](const Member& member) {
    return !is_serving(member) || turns_clients_away(member, cluster.now) || !cluster.refusal_of(member).empty() ||
           member.spec.settings.version != cluster.ledger.version || member.spec.settings.image != cluster.ledger.image;
  });
  if (unwell == nullptr) return Pass{};
  const api::Settings fallback = *last_good_settings(cluster.ledger);

  for (const Member& member : cluster.members) {
    // What was down before is not the change's doing, unless its host now cannot even start, or it serves without.
    const bool is_plain = member.host.problem_is_final || !member.host.refusal.empty() ||
                          (is_serving(member) && !cluster.refusal_of(member).empty());
    if (is_retired(member) || (member.spec.changed_while_down && !is_plain)) continue;
    // A restore stops etcd on purpose, but it may be waiting for a host.
    if (cluster.is_restoring() && !member.host.problem_is_final) continue;
    if (member.spec.settings != cluster.intent_for(member).settings) continue;
    // A Machine may be of a change that the spec has since given up, which leaves nothing to take back.
    const bool blames_spec =
        cluster.target.follows_spec() && member.spec.settings != fallback && cluster.target.settings != fallback;
    if (!blames_spec && !agent_is_new) continue;
    const std::optional<Breakage> breakage = breakage_of(cluster, member);
    if (!breakage) continue;

    api::Rejection rejection{"", member.name, breakage->last_error, std::nullopt};
    if (breakage->may_pass) rejection.retry_at = cluster.now + kRetryAfter;
    api::Ledger ledger = cluster.ledger;
    api::Settings unpatched = member.spec.settings;
    unpatched.version = ledger.version;
    const bool blames_patch = blames_spec && ledger.patch_to.known() && unpatched == fallback;
    const char* blamed = "new agent";
    if (blames_patch) {
      blamed = "patch";
      rejection.change = std::exchange(ledger.patch_to, {}).text();
      ledger.rejected_patch = rejection;
    } else if (blames_spec) {
      blamed = "change";
      rejection.change = cluster.target.change;
      ledger.rejected_change = rejection;
    } else {
      rejection.change = ledger.agent_image;
      ledger.rejected_agent = rejection;
      ledger.agent_image = good->agent_image;
      // Taking the spec's change back did not repair it.
      if (ledger.rejected_change && ledger.rejected_change->member == member.name) ledger.rejected_change.reset();
    }
    return Step{Operation::Update,
                format("taking back the {}, which broke {}: {}", blamed, member.name, breakage->last_error),
                {},
                ledger,
                Notice::Warning};
  }
  return Pass{};
}

}  // namespace quorate::plan
