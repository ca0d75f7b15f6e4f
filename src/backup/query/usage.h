#pragma once

#include "backup/query/prefixes.h"
#include "backup/query/reader.h"

namespace quorate::query {

struct Ranked {
  std::string key;
  int64_t amount = 0;
};

struct LeaseUse {
  int64_t id = 0;
  int64_t ttl = 0;  // 0 if the backup does not tell
  int64_t keys = 0;
  int64_t bytes = 0;
  std::string example;  // one of its keys
};

// What fills a database at one moment, and what was written in the time before it.
struct Usage {
  Place from;  // without a time in a plain snapshot, where the writes are those since its compaction
  Place to;
  int64_t compacted = 0;  // the revision after which dead revisions are counted
  Figures total;
  int64_t dead_bytes_gained = 0;  // in that time
  std::vector<Group> groups;
  std::vector<Ranked> hottest;  // by writes
  std::vector<Ranked> largest;  // by bytes
  int64_t leases = 0;           // that have keys
  int64_t leased_keys = 0;
  std::vector<LeaseUse> fullest_leases;
  backup::Heartbeat::Database database;  // only the quota is known of an earlier moment

  // At the rate of that time. Nothing if the database does not grow.
  [[nodiscard]] std::optional<Duration> time_until(int64_t quota) const;
};

struct Question {
  api::Moment moment;
  Duration span = 1h;
  std::string prefix;
  size_t most_groups = 12;
  size_t most_keys = 5;
};

// Takes up to 40 bytes of memory for each key, and a scratch file of the keys. Fails with NotFound if the prefix
// matches nothing.
Result<Usage> measure(Reader& reader, const Question& question);

}  // namespace quorate::query
