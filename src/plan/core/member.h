#pragma once

#include <string>

#include "plan/core/observation.h"
#include "plan/hosts/policy.h"

// What can be said of a member without looking at the others.
namespace quorate::plan {

inline bool is_in(const Member& member, api::EtcdState state) { return member.report && member.report->state == state; }
inline bool is_retired(const Member& member) { return member.spec.retirement.has_value(); }
inline bool is_temporary(const Member& member) { return policy_for(member.spec).is_temporary(member); }
inline bool is_blank(const Member& member) { return member.report && member.report->data == api::DataState::Blank; }

// It is to begin an epoch, and has not yet been started on the data that was prepared for that.
inline bool awaits_first_start(const Member& member) {
  return member.spec.begins_epoch && member.report && member.report->data_directory != member.spec.data_directory;
}

// A peer has no name until it has started, and its scheme may change.
bool is_at(std::string_view peer_url, const api::MemberSpec& member);
// It has been given its one volume, and that volume or the log on it is gone.
bool has_lost_its_data(const Member& member);
// Its etcd has exited because the others have committed its removal from the membership.
bool was_told_of_removal(const Member& member);
// A voter that answers, and is not on its way down.
bool is_serving(const Member& member);
// It votes, and for a while no client has been able to connect to it.
bool turns_clients_away(const Member& member, Time now);
// A Pod's readiness lags, so it may still be that of the etcd before a restart.
bool takes_clients(const Member& member);
// Its etcd answers, or only waits for quorum.
bool is_alive(const Member& member);
// What its etcd runs with, or else will start with. Null if that is not known.
const api::EtcdConfig* config_in_effect(const Member& member);
const std::optional<api::Leaf>& leaf_of(const api::Report& report, api::Side side);
// Since when it has not served; `now` if that is not known.
Time down_since(const Member& member, Time now);
// How it stands, to follow its name in a sentence: "is crashing: ...".
std::string condition_of(const Member& member);
inline std::string with_cause(std::string state, const std::string& cause) {
  return cause.empty() ? std::move(state) : state + ": " + cause;
}

}  // namespace quorate::plan
