#pragma once

#include <gmock/gmock.h>

#include "backup/format/delta.h"
#include "backup/format/envelope.h"
#include "backup/format/heartbeat.h"
#include "backup/restore/inspect.h"
#include "backup/restore/restore.h"
#include "lib/base/files.h"
#include "support/druid_writer.h"
#include "support/snapshots.h"

namespace quorate::restore {

using namespace test::snapshots;

// A store of made-up backups. In each history, revision N comes at second 10 N, and writes one of five keys.
class Bucket : public testing::Test {
 protected:
  static Time time_of(int64_t revision) { return Time(std::chrono::seconds(revision * 10)); }
  static Options to_revision(int64_t revision) { return {.moment = {.to_revision = revision}}; }
  static Options to_time(Time time) { return {.moment = {.to_time = time}}; }

  Bucket() { std::filesystem::create_directory(root_); }

  void encrypt_with(char byte) { access_.keys = {{"key", std::string(32, byte)}}; }
  void begin_history(const std::string& id) { history_ = {.sequence = history_.sequence + 1, .cluster_id = id}; }

  [[nodiscard]] Database database(int64_t revision, int64_t compaction = 0) const {
    Database made;
    // A compaction leaves the last version of each key.
    for (int64_t each = std::max<int64_t>(2, compaction - 4); each <= revision; ++each) made.put(entry_of(each));
    if (compaction > 0) made.mark_compacted(compaction);
    return made;
  }

  // These three return the object's path.
  std::string full(int64_t revision, int64_t compaction = 0) {
    return full({revision, revision, time_of(revision) + 1s}, database(revision, compaction));
  }

  std::string full(const backup::FullObject& name, const Database& content) {
    const std::string key = backup::key_of(history_, name);
    must(backup::write_object(*store_, key, keyring(), content.bytes()));
    return root_ + "/" + key;
  }

  std::string delta(int64_t first, int64_t last) {
    backup::DeltaWriter writer;
    for (int64_t revision = first; revision <= last; ++revision) {
      std::string bytes;
      merge::encode_key_value(entry_of(revision), bytes);
      const backup::Change change{.bytes = bytes};
      writer.add({revision, time_of(revision), {&change, 1}});
    }
    return root_ + "/" + must(backup::write_delta(*store_, history_, keyring(), writer)).key;
  }

  void heartbeat(int64_t revision, Time time) {
    must(backup::write_heartbeat(*store_, history_, {.complete = api::Point{revision, time}}));
  }

  void druid_full(int64_t revision, const std::string& content) const {
    write(format("{}/v2/Full-00000000-{:08}-{}", root_, revision, revision * 10 + 1), content);
  }

  void druid_delta(int64_t first, int64_t last) const {
    using namespace test::druid_writer;
    std::string events;
    for (int64_t revision = first; revision <= last; ++revision) {
      events += (revision == first ? "[" : ",") + event({.entry = entry_of(revision), .time = time_of(revision)});
    }
    write(format("{}/v2/Incr-{:08}-{:08}-{}", root_, first, last, last * 10 + 1), with_hash(events + "]"));
  }

  static void alter(const std::string& path) {
    std::string bytes = must(read_file(path));
    bytes[bytes.size() * 3 / 4] ^= 1;
    write(path, bytes);
  }

  static void truncate(const std::string& path) {
    std::filesystem::resize_file(path, std::filesystem::file_size(path) - 10);
  }

  static std::string name_of(const std::string& path) { return std::filesystem::path(path).filename(); }

  // Also checks that a snapshot has the keys of its revision, and that a failure leaves nothing.
  Result<Outcome> build(const Options& options = {}) {
    const Folder output;
    const std::string file = output / "snapshot.db";
    auto outcome = build_snapshot(access_, options, file);
    EXPECT_EQ(std::distance(std::filesystem::directory_iterator(output.path()), {}), outcome ? 1 : 0);
    if (!outcome) return outcome;
    std::vector<int64_t> revisions;
    must(visit_keys(file, [&](const merge::KeyValue& entry) -> Status {
      revisions.push_back(entry.mod_revision);
      writer_ = entry.value;
      return {};
    }));
    const int64_t last = outcome->revision;
    EXPECT_THAT(revisions, testing::ElementsAre(last - 4, last - 3, last - 2, last - 1, last));
    EXPECT_EQ(must(merge::Snapshot::open(must(merge::File::open(file)))).revision(), outcome->served_revision);
    return outcome;
  }

  int64_t reaches(const Options& options = {}) { return must(build(options)).revision; }
  std::string refusal(const Options& options = {}) { return told(build(options)); }

  const Folder folder_;
  const std::string root_ = folder_ / "store";
  api::StoreAccess access_{.url = "file://" + root_};
  backup::History history_{.sequence = 1, .cluster_id = "a1"};
  std::string writer_;  // the history that the last snapshot's newest key came from

 private:
  [[nodiscard]] merge::KeyValue entry_of(int64_t revision) const {
    return {std::string_view("abcde").substr(revision % 5, 1), 2, revision, revision, history_.cluster_id};
  }
  [[nodiscard]] backup::Keyring keyring() const { return must(backup::parse_keyring(access_.keys)); }

  const std::shared_ptr<stores::Store> store_ = must(stores::open_store(access_.url, {}));
};

}  // namespace quorate::restore
