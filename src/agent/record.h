#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/report.h"
#include "base/result.h"

namespace quorate::agent {

// One side's leaf, with its key.
struct Credential {
  api::Leaf leaf;
  std::string serving_pem;
  std::string calling_pem;
  std::string key_pem;
};

// All that an agent keeps on its volume. It is one file, so that no power cut leaves half of a change.
struct Record {
  std::string cluster;
  std::string member;
  std::string volume_id;
  api::DataState data = api::DataState::Blank;  // only ever moves on: Blank, Present, Lost

  std::optional<api::Assignment> assignment;
  std::optional<Credential> client;
  std::optional<Credential> peer;

  api::MemberId id = api::MemberId::None;
  uint64_t cluster_id = 0;
  int64_t compacted_revision = 0;
  std::optional<api::Defragmentation> last_defragmentation;

  std::optional<Credential>& credential(api::Side side) { return side == api::Side::Client ? client : peer; }
};

// Raised only by a change that an older agent must not overlook.
inline constexpr int64_t kRecordFormat = 1;

std::string encode_record(const Record& record);
// Fails with "ForeignVolume" on what is damaged or in another format.
Result<Record> decode_record(std::string_view text);

}  // namespace quorate::agent
