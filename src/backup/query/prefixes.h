#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "backup/merge/file.h"

namespace quorate::query {

inline constexpr std::string_view kRegistry = "/registry/";

// Of the keys under one prefix. Bytes are those of keys and values.
struct Figures {
  static constexpr size_t kSlots = 12;

  int64_t keys = 0;
  int64_t bytes = 0;
  int64_t dead_revisions = 0;  // old versions and deletions that no compaction has removed
  int64_t dead_bytes = 0;
  int64_t writes = 0;  // these three are of the time that is looked at
  int64_t growth = 0;
  std::array<int64_t, kSlots> writes_by_slot{};

  void add(const Figures& other, int64_t sign = 1);
};

// What one version of a key adds to the figures.
struct Entry {
  int64_t lease = 0;
  int32_t size = 0;           // of the key and the value; 0 for a deletion
  int32_t previous_size = 0;  // likewise, or 0 if the key is new
  int32_t key_size = 0;
  int16_t slot = -1;  // of the time that is looked at; -1 if it is earlier
  bool is_after_compaction = false;
};

struct Group {
  std::string prefix;
  bool is_rest = false;  // without the longer prefixes that have groups of their own
  Figures figures;

  // For people.
  [[nodiscard]] std::string name() const;
};

// Sums figures by prefix, for any number of prefixes in bounded memory. The entries wait in a scratch file while a
// sketch learns which prefixes matter, and only those are then counted exactly.
class Prefixes {
 public:
  using Visitor = std::function<void(std::string_view key, const Entry&)>;

  static Result<Prefixes> create(const std::string& scratch);

  Status add(std::string_view key, Entry entry);
  // Visits each entry again, in order. Returns up to `most` groups that hold each key once, at the depth at which the
  // bytes and the writes divide, the weightiest first.
  Result<std::vector<Group>> divide(size_t most, const Visitor& visit = {}, const merge::Pulse& pulse = {});
  [[nodiscard]] const Figures& total() const { return total_; }

 private:
  struct Cell {
    int64_t bytes = 0;
    int64_t writes = 0;
  };

  explicit Prefixes(merge::File spool);
  Cell& cell_of(std::string_view prefix);
  Status visit_spool(const Visitor& visit, const merge::Pulse& pulse);

  merge::File spool_;
  std::vector<Cell> sketch_;  // prefixes share cells, so it never tells too little
  Cell all_;
  Figures total_;
};

}  // namespace quorate::query
