#pragma once

#include <string>
#include <variant>

#include "api/report.h"

// Calls that an agent makes to its own etcd when the operator asks. Each is safe to repeat: finding
// its work already done is success.
namespace quorate::api {

struct AddLearner {
  std::string peer_url;
  bool operator==(const AddLearner&) const = default;
};
struct PromoteLearner {
  MemberId id;
  bool operator==(const PromoteLearner&) const = default;
};
struct RemoveMember {
  MemberId id;
  bool operator==(const RemoveMember&) const = default;
};
struct UpdatePeerUrl {
  MemberId id;
  std::string peer_url;
  bool operator==(const UpdatePeerUrl&) const = default;
};
struct MoveLeader {
  MemberId to;
  bool operator==(const MoveLeader&) const = default;
};
// Waits until the space is freed on this member. Sets Report::compacted_revision.
struct Compact {
  int64_t revision;
  bool operator==(const Compact&) const = default;
};
// Sets Report::last_defragmentation.
struct Defragment {
  std::string request;
  bool operator==(const Defragment&) const = default;
};
struct Disarm {
  Alarm alarm;
  bool operator==(const Disarm&) const = default;
};
// For a member that does not exist, CORRUPT stops all writes and nothing else. Needs Report::protocol 1.
struct RaiseAlarm {
  Alarm alarm;
  bool operator==(const RaiseAlarm&) const = default;
};

// Sets Report::hash.
struct HashKeyspace {
  int64_t revision;
  bool operator==(const HashKeyspace&) const = default;
};
struct EnableDowngrade {
  std::string version;  // major.minor
  bool operator==(const EnableDowngrade&) const = default;
};
struct CancelDowngrade {
  bool operator==(const CancelDowngrade&) const = default;
};
// Connects to the URL's port, and so needs no etcd. Needs Report::protocol 1.
struct Reach {
  std::string url;
  Duration longest_round_trip{};
  bool operator==(const Reach&) const = default;
};

using Command = std::variant<AddLearner, PromoteLearner, RemoveMember, UpdatePeerUrl, MoveLeader, Compact, Defragment,
                             Disarm, HashKeyspace, EnableDowngrade, CancelDowngrade, RaiseAlarm, Reach>;

}  // namespace quorate::api
