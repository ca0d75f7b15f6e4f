#include "agent/commands.h"

#include <algorithm>

#include "agent/protocol/accounts.h"
#include "agent/protocol/protocol.h"
#include "agent/reach.h"

namespace quorate::agent {
namespace {

constexpr Duration kLookLimit = 3s;
constexpr Duration kSilenceLimit = 1s;

Status unless_done(const Status& status, Code already_done) {
  return status.failed_with(already_done) ? Status() : status;
}

// etcd 3.5 applies a downgrade call and never answers it. Only a repeat tells that the work is done.
template <typename Call>
Status with_one_repeat(Call call, Duration limit) {
  const Status first = call(kSilenceLimit);
  return first.failed_with(Code::Timeout) ? call(limit) : first;
}

etcd::Alarm as_etcds(const api::Alarm& alarm) {
  const bool corrupt = alarm.kind == api::Alarm::Kind::Corrupt;
  return {static_cast<uint64_t>(alarm.member), corrupt ? etcd::Alarm::Kind::Corrupt : etcd::Alarm::Kind::NoSpace};
}

// Each looks first at whether its work is done, because etcd checks the cluster's health before it checks for that.
struct Executor {
  const LocalEtcd& local;
  const etcd::Client& client;
  Duration limit;
  SharedFacts& shared;
  Prober& prober;
  std::mutex& defragmentation;

  template <typename Predicate>
  Result<std::optional<etcd::Member>> find_member(Predicate matches) const {
    QUORATE_TRY(local.catch_up(kLookLimit));
    const auto members = client.members(kLookLimit);
    QUORATE_TRY(members);
    const auto found = std::ranges::find_if(*members, matches);
    return found == members->end() ? std::nullopt : std::optional(*found);
  }

  [[nodiscard]] Result<std::optional<etcd::Member>> member_with(api::MemberId id) const {
    return find_member([&](const etcd::Member& member) { return api::MemberId{member.id} == id; });
  }

  Status operator()(const api::AddLearner& command) const {
    const auto member = find_member(
        [&](const etcd::Member& candidate) { return std::ranges::count(candidate.peer_urls, command.peer_url) > 0; });
    QUORATE_TRY(member);
    return *member ? Status() : unless_done(client.add_learner(command.peer_url, limit), Code::PeerUrlExists);
  }

  Status operator()(const api::PromoteLearner& command) const {
    const auto member = member_with(command.id);
    QUORATE_TRY(member);
    if (*member && !(*member)->learner) return {};
    return unless_done(client.promote(static_cast<uint64_t>(command.id), limit), Code::NotLearner);
  }

  Status operator()(const api::RemoveMember& command) const {
    const auto member = member_with(command.id);
    QUORATE_TRY(member);
    return *member ? unless_done(client.remove((*member)->id, limit), Code::MemberNotFound) : Status();
  }

  Status operator()(const api::UpdatePeerUrl& command) const {
    const auto member = member_with(command.id);
    QUORATE_TRY(member);
    if (*member && (*member)->peer_urls == std::vector{command.peer_url}) return {};
    if (*member && (*member)->learner) {
      return Error{Code::AgentRefused, "update a peer URL",
                   "most releases of etcd could never promote the learner after"};
    }
    return client.update_peer_url(static_cast<uint64_t>(command.id), command.peer_url, limit);
  }

  Status operator()(const api::MoveLeader& command) const {
    const auto status = client.status(kLookLimit);
    QUORATE_TRY(status);
    const auto to = static_cast<uint64_t>(command.to);
    return status->leader == to ? Status() : client.move_leader(to, limit);
  }

  Status operator()(const api::Compact& command) const {
    QUORATE_TRY(unless_done(client.compact(command.revision, limit), Code::Compacted));
    const auto facts = shared.lock();
    Record record = facts->volume.record();
    record.compacted_revision = std::max(record.compacted_revision, command.revision);
    facts->volume.note(std::move(record));
    return {};
  }

  Status operator()(const api::Defragment& command) const {
    const std::unique_lock alone(defragmentation, std::try_to_lock);
    if (!alone) return Error{Code::NotReady, "defragment", "a defragmentation is under way"};
    {
      const auto facts = shared.lock();
      const auto& last = facts->volume.record().last_defragmentation;
      if (last && !command.request.empty() && last->request == command.request) return {};
      facts->defragmenting = true;
    }
    const auto before = client.status(kLookLimit);
    Status outcome = before ? client.defragment(limit) : Status(before);
    // The report that ends the defragmentation must show the new size.
    prober.probe();
    const auto facts = shared.lock();
    facts->defragmenting = false;
    if (outcome) {
      Record record = facts->volume.record();
      record.last_defragmentation = {wall_clock(), before->revision, command.request};
      facts->volume.note(std::move(record));
    }
    return outcome;
  }

  Status operator()(const api::Disarm& command) const { return client.disarm(as_etcds(command.alarm), limit); }
  Status operator()(const api::RaiseAlarm& command) const { return client.raise(as_etcds(command.alarm), limit); }

  Status operator()(const api::Reach& command) const { return reach(command); }

  Status operator()(const api::HashKeyspace& command) const {
    // Otherwise a member that is merely behind would refuse.
    QUORATE_TRY(local.catch_up(kLookLimit));
    const auto hash = client.hash(command.revision, limit);
    if (!hash && !hash.failed_with(Code::Compacted) && !hash.failed_with(Code::FutureRevision)) return hash;
    api::KeyspaceHash result{.taken = wall_clock(), .revision = command.revision};
    if (hash) {
      result.compact_revision = hash->compact_revision;
      result.value = hash->value;
    }
    const auto facts = shared.lock();
    if (facts->etcd.get() == &local) facts->hash = result;
    return {};
  }

  Status operator()(const api::EnableDowngrade& command) const {
    // Once the cluster's version has dropped, etcd calls the same target invalid.
    prober.probe();
    if (!command.version.empty() && shared.lock()->findings.cluster_version == command.version) return {};
    const auto enable = [&](Duration within) { return client.enable_downgrade(command.version, within); };
    return unless_done(with_one_repeat(enable, limit), Code::DowngradeInProgress);
  }

  Status operator()(const api::CancelDowngrade&) const {
    const auto cancel = [&](Duration within) { return client.cancel_downgrade(within); };
    // 3.4 has no such call, and so no downgrade to cancel.
    QUORATE_TRY(unless_done(unless_done(with_one_repeat(cancel, limit), Code::NoDowngrade), Code::Unimplemented));
    // From 3.6 on, etcd answers OK even when the cancel has failed.
    QUORATE_TRY(local.catch_up(kLookLimit));
    const auto status = client.status(kLookLimit);
    QUORATE_TRY(status);
    if (status->downgrade_enabled.value_or(false))
      return Error{Code::NotReady, "cancel a downgrade", "it is still enabled"};
    return {};
  }
};

}  // namespace

Error for_operator(Error error) {
  const bool passing = error.code == Code::NotReady || error.code == Code::Timeout || error.code == Code::IsLearner;
  if (error.code != Code::AgentRefused) error.code = passing ? Code::EtcdNotReady : Code::EtcdError;
  return error;
}

Status Commands::set_accounts(const api::Accounts& accounts) {
  constexpr const char* kOperation = "set etcd's users";
  const std::unique_lock alone(accounts_, std::try_to_lock);
  if (!alone) return Error{Code::EtcdNotReady, kOperation, "an earlier call is still at work"};
  const std::shared_ptr<LocalEtcd> local = shared_.lock()->etcd;
  if (!local || !local->has_answered()) return Error{Code::EtcdNotReady, kOperation, "etcd is not answering"};
  const Status outcome = protocol::apply_accounts(local->client(), accounts);
  if (!outcome) return for_operator(outcome.error());
  prober_.probe();
  return {};
}

Status Commands::run(const api::Command& command) {
  if (const auto* without_etcd = std::get_if<api::Reach>(&command)) return reach(*without_etcd);
  const std::shared_ptr<LocalEtcd> local = shared_.lock()->etcd;
  // Without this, a call to an etcd that has never had quorum would wait out its whole limit.
  if (!local || !local->has_answered()) return Error{Code::EtcdNotReady, "run a command", "etcd is not answering"};
  const Status outcome = std::visit(
      Executor{*local, local->client(), protocol::time_allowed(command), shared_, prober_, defragmentation_}, command);
  if (!outcome) return for_operator(outcome.error());
  prober_.probe();
  return {};
}

}  // namespace quorate::agent
