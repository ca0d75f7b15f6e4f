#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/report.h"
#include "lib/base/result.h"

namespace quorate::agent {

// One side's leaf, with its key.
struct Credential {
  api::Leaf leaf;
  std::string serving_pem;
  std::string calling_pem;
  std::string key_pem;
};

// A data directory that a PrepareData job has made, and that no assignment has taken yet.
struct Prepared {
  std::string directory;
  api::JobReport outcome;
};

// All that an agent keeps on its volume. It is one file, so that no power cut leaves half of a change.
struct Record {
  std::string cluster;
  std::string member;
  std::string volume_id;
  api::DataState data = api::DataState::Blank;  // within an epoch it only moves on: Blank, Present, Lost

  std::optional<api::Assignment> assignment;
  std::optional<Credential> client;
  std::optional<Credential> peer;

  api::MemberId id = api::MemberId::None;
  uint64_t cluster_id = 0;
  int64_t compacted_revision = 0;
  std::optional<api::Defragmentation> last_defragmentation;
  std::optional<std::map<std::string, std::string>> proven_flags;  // the last with which it served, in a static pod
  bool joining = false;        // in a static pod: it came as a learner, and has not yet served
  std::string series;          // of the etcd that was last started
  bool owes_snapshot = false;  // the log since raft's last snapshot may hold entries of another series

  std::string fence;
  std::string lifted_fence;  // so that a call which arrives late does not set it again
  std::optional<api::CaptureOrder> capture;
  std::optional<Prepared> prepared;
  std::string set_aside_directory;   // the data of the epoch before
  std::set<std::string> disposable;  // directories that go once they are neither live, prepared nor set aside

  std::optional<Credential>& credential(api::Side side) { return side == api::Side::Client ? client : peer; }
};

// Raised only by a change that an older agent must not overlook.
inline constexpr int64_t kRecordFormat = 1;

std::string encode_record(const Record& record);
// Fails with ForeignVolume on what is damaged or in another format.
Result<Record> decode_record(std::string_view text);

}  // namespace quorate::agent
