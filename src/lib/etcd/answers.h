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
  std::vector<std::string> client_urls = {};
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
  std::string version;
  std::set<Alarm> alarms;
  std::optional<bool> downgrade_enabled;  // from 3.6
};

struct Hash {
  uint32_t value = 0;
  int64_t compact_revision = 0;
};

// Where a cluster's history stands.
struct Position {
  uint64_t cluster_id = 0;
  int64_t revision = 0;
};

struct KeyValue {
  std::string key;
  std::string value;
  int64_t create_revision = 0;
  int64_t mod_revision = 0;
  int64_t version = 0;
  int64_t lease = 0;

  bool operator==(const KeyValue&) const = default;
};

struct Page {
  std::vector<KeyValue> items;
  bool more = false;     // the next page begins at the last key with a zero byte added
  int64_t revision = 0;  // at which it was read
};

// In seconds.
struct Lease {
  int64_t granted = 0;
  int64_t remaining = 0;
};

struct AuthState {
  uint64_t revision = 0;  // rises with each change of users and roles, but not when auth is turned on
  bool enabled = false;

  bool operator==(const AuthState&) const = default;
};

// Reads one of a status's errors, such as "memberID:7 alarm:NOSPACE". The Alarm call would cost a write to the log.
std::optional<Alarm> parse_alarm(std::string_view error);
// The peers to which a member has a live connection, from its metrics.
std::set<uint64_t> parse_connected_peers(std::string_view metrics);
std::optional<uint64_t> parse_auth_revision(std::string_view metrics);

}  // namespace quorate::etcd
