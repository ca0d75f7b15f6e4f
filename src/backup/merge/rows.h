#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "backup/merge/key_value.h"

// How etcd encodes the rows of its database. Decoding gives nothing for bytes that etcd cannot have written.
namespace quorate::merge {

inline constexpr const char* kKeyBucket = "key";
inline constexpr const char* kLeaseBucket = "lease";
inline constexpr const char* kMetaBucket = "meta";
inline constexpr const char* kClusterBucket = "cluster";
inline constexpr const char* kFinishedCompaction = "finishedCompactRev";
inline constexpr const char* kScheduledCompaction = "scheduledCompactRev";

// Far beyond any real one, and low enough that a bump cannot overflow.
inline constexpr int64_t kHighestRevision = int64_t{1} << 62;

struct Revision {
  int64_t main = 0;
  int64_t sub = 0;  // the place of the change in its transaction

  auto operator<=>(const Revision&) const = default;
};

// The key of a row in the bucket of keys, and the value of a compaction marker.
struct RowKey {
  Revision revision;
  bool tombstone = false;
};

std::string encode_row_key(RowKey key);
std::optional<RowKey> decode_row_key(std::string_view bytes);

// Replaces what `bytes` held.
void encode_key_value(const KeyValue& entry, std::string& bytes);
std::optional<KeyValue> decode_key_value(std::string_view bytes);

std::string encode_lease_key(int64_t id);
std::string encode_lease(Lease lease);
std::optional<Lease> decode_lease(std::string_view bytes);

}  // namespace quorate::merge
