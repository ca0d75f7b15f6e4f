#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "plan/core/cluster.h"

// What can be proved of members that have no quorum, and where their data may still be.
namespace quorate::plan {

// Its agent has durably stopped etcd for this request, or will not run etcd on that volume at all.
bool is_fenced(const Member& member, const std::string& request);
// A task that has not ended lists it in assumeDead.
bool is_named_dead(const Cluster& cluster, const std::string& member);

// Whether the members for which `may_vote` holds could form a quorum, in any membership that etcd may have reached.
bool could_form_quorum(const Cluster& cluster, const std::function<bool(const Member&)>& may_vote);
// Quorate has removed it from etcd's membership, though quorum may have gone before that was seen.
bool has_left(const Member& member);
bool quorum_is_gone_for_good(const Cluster& cluster);

// etcd's ID for the history that a recovery continues; empty if none was ever seen.
const std::string& history_of(const api::Ledger& ledger);
// Its volume holds that history, or may, since its agent does not say.
bool may_hold_data(const Cluster& cluster, const Member& member);

// It has held data of the present epoch, or of the last one while the present has not been seen to serve.
bool has_held_newest_data(const Cluster& cluster, const Member& member);

// Some volume or store that may hold the newest writes cannot be read now, so only a person may go on without it.
std::optional<std::string> why_a_copy_is_unread(const Cluster& cluster);

// Why a restore or a recovery may not begin; the message says what to do.
std::optional<std::string> objection_to_restoration(const Cluster& cluster, const api::TaskSpec& task);
// What a recovery would do.
std::string foresee_recovery(const Cluster& cluster, const std::vector<std::string>& assume_dead);

}  // namespace quorate::plan
