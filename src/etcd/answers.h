#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

// What etcd answers, as plain values.
namespace quorate::etcd {

struct Member {
  uint64_t id = 0;
  std::string name;
  std::vector<std::string> peer_urls;
  bool learner = false;
};

struct Alarm {
  enum class Kind { NoSpace, Corrupt };

  uint64_t member = 0;
  Kind kind = Kind::NoSpace;

  auto operator<=>(const Alarm&) const = default;
};

struct MemberStatus {
  uint64_t id = 0;
  uint64_t cluster_id = 0;
  uint64_t leader = 0;
  uint64_t term = 0;
  uint64_t applied_index = 0;
  int64_t revision = 0;
  int64_t db_size = 0;
  int64_t db_size_in_use = 0;
  bool learner = false;
  std::string storage_version;
  std::set<Alarm> alarms;
};

struct Hash {
  uint32_t value = 0;
  int64_t compact_revision = 0;
};

// Reads one of a status's errors, such as "memberID:7 alarm:NOSPACE". The Alarm call would cost a write to the log.
std::optional<Alarm> parse_alarm(std::string_view error);
// The peers to which a member has a live connection, from its metrics.
std::set<uint64_t> parse_connected_peers(std::string_view metrics);

}  // namespace quorate::etcd
