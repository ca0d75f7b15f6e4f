#pragma once

#include <array>
#include <string>
#include <utility>

#include "lib/base/format.h"
#include "plan/core/context.h"
#include "plan/core/decision.h"

// The rules, by the file in rules/ that holds them. plan.cc has their order.
namespace quorate::plan {

template <Rule... Rules>
inline constexpr std::array<Rule, sizeof...(Rules)> kRules{Rules...};

using Operation = api::OperationType;
using Notice = Step::Notice;

// The minor version. etcd can enable a downgrade to it, and 3.4 needs no such call.
inline constexpr int kOldestDowngradeTarget = 5;

// lifecycle.cc
Decision await_other_shard(const PlanContext& cluster);
Decision unwind_before_deletion(const PlanContext& cluster);
Decision finish_deletion(const PlanContext& cluster);
Decision hold_if_told_to(const PlanContext& cluster);
Decision add_finalizer(const PlanContext& cluster);
Decision open_ledger(const PlanContext& cluster);
Decision adopt_volumes(const PlanContext& cluster);

// records.cc
Decision record_facts(const PlanContext& cluster);
Decision record_success(const PlanContext& cluster);
Decision upgrade_agent(const PlanContext& cluster);

// certificates.cc
Decision keep_authorities(const PlanContext& cluster);
Decision issue_leaves(const PlanContext& cluster);
Decision publish_client_secret(const PlanContext& cluster);
Decision drop_old_authorities(const PlanContext& cluster);

// accounts.cc
Decision publish_credentials(const PlanContext& cluster);
Decision apply_accounts(const PlanContext& cluster);
Decision report_on_users(const PlanContext& cluster);
Decision rotate_user_on_request(const PlanContext& cluster);
bool auth_is_as_asked(const PlanContext& cluster);
const User* user_named(const PlanContext& cluster, const std::string& name);
// The client CAs that have signed for a user, or are about to, and that a member may still trust.
std::vector<std::string> authorities_of_users(const PlanContext& cluster);
// Set if the spec turns auth off, and that is not yet safe.
std::optional<std::string> why_auth_stays_on(const PlanContext& cluster);
// Set if auth is on and the spec does not ask for it; the message says how to get a password.
std::optional<std::string> why_auth_is_unknown(const PlanContext& cluster);

// migration.cc
Decision begin_migration(const PlanContext& cluster);
Decision close_migration(const PlanContext& cluster);
Decision follow_source(const PlanContext& cluster);
Decision remove_source(const PlanContext& cluster);
Decision await_retirement(const PlanContext& cluster);
std::vector<Problem> migration_problems(const PlanContext& cluster);
// Until the source is being retired, its members keep a quorum without Quorate's, which go with their namespace.
int most_voters_beside_source(const PlanContext& cluster);

// hosts.cc
// It was retired for what may be wrong with its data, or before anyone could tell.
bool is_doubtful(const Member& member);
bool is_worth_setting_aside(const PlanContext& cluster, const Member& member);
Decision sync_services_and_budget(const PlanContext& cluster);
Decision hibernate(const PlanContext& cluster);
Decision provide_hosts(const PlanContext& cluster);

Decision release_retired(const PlanContext& cluster);
// Changes `spec`, and tells of it in `step`, if the member's host has another address now.
void follow_address(const PlanContext& cluster, const Member& member, const std::string& address, api::MemberSpec& spec,
                    Step& step);

// tasks.cc
Decision advance_tasks(const PlanContext& cluster);
Decision rotate_on_request(const PlanContext& cluster);
Decision finish_client_tls(const PlanContext& cluster);
Decision move_leader_on_request(const PlanContext& cluster);

inline constexpr size_t kLongestTaskMessage = 2048;

// How a task stands now.
struct Verdict {
  api::TaskState state;
  std::string message;
  int64_t revision = 0;
  Duration took{};
  Code code = Code::None;
  std::optional<api::KeyChanges> keys = {};
};

// It is in accounts.cc.
std::optional<Verdict> judge_user_rotation(const PlanContext& cluster, const api::EtcdTask& task);

// backup_tasks.cc
Decision put_back_on_request(const PlanContext& cluster);
Decision run_workers(const PlanContext& cluster);
Decision schedule_verification(const PlanContext& cluster);
Verdict judge_backup_task(const PlanContext& cluster, const api::EtcdTask& task);
Verdict judge_restoration(const PlanContext& cluster, const api::Restoration& restoration);
std::optional<std::string> objection_to_epoch(const PlanContext& cluster, const api::TaskSpec& task);
bool is_backup_task(const api::TaskSpec& task);
bool assumes_dead(const api::TaskSpec& task);
// Nothing once the restore is on record, or if no manifest can bring its task back.
std::optional<Step> record_restore_of(const PlanContext& cluster, const api::EtcdTask& task);
bool needs_worker(const api::TaskSpec& task);

// handover.cc
Decision note_handover(const PlanContext& cluster);
Decision accept_handover(const PlanContext& cluster);
Decision fence_for_handover(const PlanContext& cluster);
Decision step_down_to_standby(const PlanContext& cluster);
// The members that are not fenced can never form a quorum.
bool is_fenced_for_good(const PlanContext& cluster);
std::optional<std::string> objection_to_handover(const PlanContext& cluster);
Verdict judge_handover(const PlanContext& cluster, const api::EtcdTask& task);

// standby.cc
inline constexpr const char* kStandbyRemoved =
    "spec.standby was removed, which promotes nothing: put it back, and run quorate promote. To start from other data, "
    "set spec.bootstrap";
Step become_standby(const PlanContext& cluster);
Decision follow_primary(const PlanContext& cluster);
Decision announce_promotion(const PlanContext& cluster);
Verdict judge_promotion(const PlanContext& cluster, const api::EtcdTask& task);

// move_out.cc
Decision note_move(const PlanContext& cluster);
Decision keep_still_for_move(const PlanContext& cluster);
Verdict judge_move(const PlanContext& cluster, const api::EtcdTask& task);
// Nothing once that member's agent, or another, has connected to the URL quickly enough for raft.
std::optional<Step> check_reach(const PlanContext& cluster, const Member& from, const std::string& url);

// capture.cc
Decision order_capture(const PlanContext& cluster);
Decision save_before_upgrade(const PlanContext& cluster);
// Nothing once the members may stop; `note` then says what came of the snapshot.
std::optional<Decision> save_before_hibernation(const PlanContext& cluster, std::string& note);

// restoration.cc
Decision advance_restoration(const PlanContext& cluster);
Decision cancel_restoration(const PlanContext& cluster);
bool begins_an_epoch(const api::TaskSpec& task);
// The last attempt has failed, and its task does not say so yet. Another attempt would take its place in the ledger,
// and that task would then be run a second time.
bool is_failure_untold(const PlanContext& cluster);

// first_member.cc
struct DataSource {
  std::optional<api::StoreRef> store;
  api::RestorePoint point;
};
// Nothing if the cluster is to start empty.
std::optional<Decision> restore_at_bootstrap(const PlanContext& cluster);
// Sets `prepared` once a member's job has ended well.
Decision prepare_from_backup(const PlanContext& cluster, const DataSource& source, const Member*& prepared);
std::optional<Step> take_release_for_backup(const PlanContext& cluster, const api::JobReport& job);
Instruct data_job(const PlanContext& cluster, const Member& member, const DataSource& source, bool salvages);
void forget_last_epoch(api::Ledger& ledger);
Step switch_epoch(const PlanContext& cluster, const Member& first_member, const std::string& remark);
api::Restoration new_restoration(const PlanContext& cluster, api::RestorationKind kind, api::RestorationState state);
Step record_restoration(const PlanContext& cluster, api::Restoration restoration, std::string description,
                        Notice notice);
Step fail_restoration(const PlanContext& cluster, Code code, const std::string& message);
const api::JobReport* job_of(const Member& member, const std::string& request);
std::string prepared_directory_of(const api::Restoration& restoration);
Operation operation_of(const api::Restoration& restoration);

// epochs.cc
Decision record_first_member(const PlanContext& cluster);
Decision retire_superseded(const PlanContext& cluster);

Decision start_first_member(const PlanContext& cluster);
Decision undo_leftovers(const PlanContext& cluster);

// rollback.cc
Decision reject_broken_change(const PlanContext& cluster);

// founding.cc
Decision choose_founders(const PlanContext& cluster);
Decision start_founders(const PlanContext& cluster);

// healing.cc
Decision retire_broken(const PlanContext& cluster);
Decision retire_on_request(const PlanContext& cluster);
Decision give_up_on_joiner(const PlanContext& cluster);
api::Ledger with_failed_join(const PlanContext& cluster, const Member& member, const std::string& cause);
// Why the member should be replaced, whatever the policy says.
std::optional<api::Retirement> diagnose(const PlanContext& cluster, const Member& member);
// It is down for want of memory or disk that a successor would lack too.
bool lacks_what_all_lack(const PlanContext& cluster, const Member& member);

// membership.cc
Decision need_quorum(const PlanContext& cluster);
Decision remove_peer(const PlanContext& cluster, const api::Peer& peer, const std::string& name, Operation type);
Decision remove_strays(const PlanContext& cluster);
Decision remove_broken(const PlanContext& cluster);
Decision admit_joiner(const PlanContext& cluster);
Decision remove_healthy(const PlanContext& cluster);

// alarms.cc
Decision disarm_stale_alarms(const PlanContext& cluster);
Decision reclaim_space(const PlanContext& cluster);
// Empty unless NOSPACE is being dealt with.
std::string measuring_request(const PlanContext& cluster);
Decision measure_full_database(const PlanContext& cluster);
// Further sentences; empty until they are known.
std::string about_largest_prefixes(const PlanContext& cluster);
// Set when compacting and defragmenting have not cleared NOSPACE, or cannot.
std::optional<std::string> why_space_is_short(const PlanContext& cluster);

// hashes.cc
Decision compare_hashes(const PlanContext& cluster);
bool is_outvoted(const PlanContext& cluster, const Member& member);
bool hashes_differ(const PlanContext& cluster);

// roll.cc
Decision reconfigure_down_members(const PlanContext& cluster);
Decision finish_peer_url_change(const PlanContext& cluster);
Decision finish_replacing_host(const PlanContext& cluster);
Decision roll(const PlanContext& cluster);
bool scaling_comes_first(const PlanContext& cluster);

// downgrade.cc
Decision cancel_downgrade(const PlanContext& cluster);
Decision steer_downgrade(const PlanContext& cluster);

// releases.cc
Decision take_newest_patch(const PlanContext& cluster);
Decision follow_newer_data(const PlanContext& cluster);
// The cluster has no data yet, and its spec leaves the release open.
bool may_choose_release(const PlanContext& cluster);
// Not known unless the spec follows the newest patch, and that is newer than what runs.
api::Version patch_due(const PlanContext& cluster);
// A patch or a new agent would stop a lone member, or replace every Machine.
bool needs_named_window(const PlanContext& cluster);

// scale.cc
// Makes up to `count`; fewer where the host has no room.
Decision create_members(const PlanContext& cluster, int count, Operation type);
// The same for a cluster that runs, unless it is too soon or no CA can sign for them.
Decision add_members(const PlanContext& cluster, int count, Operation type);
Decision scale_up(const PlanContext& cluster);
Decision scale_down(const PlanContext& cluster);
// defragment.cc
Decision defragment_on_request(const PlanContext& cluster);
Decision defragment_waste(const PlanContext& cluster);
Decision defragment(const PlanContext& cluster, const Member& member, const std::string& request,
                    const std::string& why);
bool was_defragmented_for(const Member& member, const std::string& request);
bool has_room_to_defragment(const Member& member);
// What a person can do when it has not.
std::string advice_on_room(const Cluster& cluster);

// client_service.cc
Decision steer_clients(const PlanContext& cluster);
// Nothing once new clients stay away from the member, or if they cannot be kept away.
std::optional<Decision> exclude_before_disruption(const PlanContext& cluster, const Member& member);
// To follow "since".
const char* describe_exclusion(Exclusion exclusion);

// slow_member.cc
Decision note_slow_member(const PlanContext& cluster);
Decision relieve_slow_leader(const PlanContext& cluster);
Decision replace_slow_member(const PlanContext& cluster);
// It is, or was within the last minute.
bool is_slow(const Cluster& cluster, const Member& member);
std::optional<std::string> why_slow_member_stays(const PlanContext& cluster, const Member& member);

// disruption.cc. What must happen before a serving voter may be taken away, if anything.
std::optional<Decision> prepare_to_disrupt(const PlanContext& cluster, const Member& member, Operation type);
std::optional<Decision> tighten_budget(const PlanContext& cluster, Operation type);
Wait wait_for(const PlanContext& cluster, const Member& member, Operation type, const std::string& purpose);

inline Step record(const api::Ledger& ledger) { return {.description = "", .ledger = ledger, .notice = Notice::Quiet}; }

inline Step retire(const Member& member, api::Retirement retirement, Operation type, Notice notice) {
  const std::string description = format("retiring {}, which {}", member.name, retirement.message);
  api::MemberSpec spec = member.spec;
  spec.retirement = std::move(retirement);
  return {.type = type, .description = description, .actions = {UpdateMember{member.name, spec}}, .notice = notice};
}

// Gathers the same kind of work on several members into one step.
class Batch {
 public:
  void add(const std::string& subject, Action action) {
    if (subjects_.empty() || subjects_.back() != subject) subjects_.push_back(subject);
    actions_.push_back(std::move(action));
  }

  // The description is `doing` and the subjects.
  Decision step(Operation type, const std::string& doing, Notice notice = Notice::Status) {
    if (actions_.empty()) return Pass{};
    return Step{
        .type = type, .description = doing + " " + join(subjects_), .actions = std::move(actions_), .notice = notice};
  }

 private:
  std::vector<std::string> subjects_;
  std::vector<Action> actions_;
};

}  // namespace quorate::plan
