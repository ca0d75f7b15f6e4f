#include "backup/format/merge_deltas.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "backup/restore/changes.h"
#include "support/backed_up_etcd.h"

namespace quorate::backup {
namespace {

using namespace test::backed_up;

// 130 deltas of a minute each, from 12:02 on, in an encrypted store.
class OldDeltas : public testing::Test {
 protected:
  void SetUp() override {
    etcd_.start();
    backup_.emplace(etcd_, std::map<std::string, std::string>{{"first", std::string(64, 'a')}}).full();
    must(etcd_.client.grant_lease(7, 600, kPatience));
    for (int count = 0; count < 130; ++count) {
      const int64_t revision = count % 9 == 8
                                   ? etcd_.remove("key-0")
                                   : etcd_.put(format("key-{}", count % 3), std::to_string(count), count % 2 * 7L);
      files_.push_back(backup_->delta());
      std::filesystem::last_write_time(files_.back(), std::chrono::file_clock::from_sys(Backup::time_of(revision)));
    }
  }

  size_t merge_at(Time now) {
    must(merge_old_deltas(*backup_->store, backup_->history, must(parse_keyring(backup_->access.keys)), now, {}));
    return deltas().size();
  }
  [[nodiscard]] std::vector<DeltaObject> deltas() const {
    return must(read_catalog(*backup_->store)).histories.at(0).deltas;
  }
  [[nodiscard]] std::vector<std::string> changes() const {
    std::vector<std::string> lines;
    const auto warnings =
        restore::visit_changes(must(restore::Archive::open(backup_->access, {})), {}, [&](const merge::Change& it) {
          lines.push_back(format("{} {} {} {} {} {}", it.entry.mod_revision, format_time(it.time), it.deleted,
                                 it.entry.key, it.entry.value, it.lease_ttl));
          return Status();
        });
    EXPECT_THAT(must(warnings), testing::IsEmpty());
    return lines;
  }

  Etcd etcd_;
  std::optional<Backup> backup_;
  std::vector<std::string> files_;
};

TEST_F(OldDeltas, BecomeOneForEachHourWithEveryChangeAndGoOnlyOnceNoReaderCanNeedThem) {
  const std::vector<std::string> before = changes();
  EXPECT_EQ(merge_at(Backup::time_of(61)), 130);
  EXPECT_EQ(merge_at(wall_clock()), 133);
  EXPECT_EQ(merge_at(wall_clock() + 1h), 133);
  EXPECT_EQ(changes(), before);
  EXPECT_EQ(merge_at(wall_clock() + 3h), 3);
  EXPECT_EQ(changes(), before);

  const api::Moment moment{.to_time = Backup::time_of(77) + 1s};
  Etcd restored;
  must(restore::restore(backup_->access, {.moment = moment, .keeps_revision = true},
                        {.tools = test::etcd_folder(test::default_etcd())}, restored.folder / "data"));
  restored.start();
  EXPECT_EQ(restored.keys(), etcd_.keys(77));
}

TEST_F(OldDeltas, StayIfTheMergedOneIsDamaged) {
  const std::vector<std::string> before = changes();
  merge_at(wall_clock());
  const DeltaObject largest =
      std::ranges::max(deltas(), {}, [](const DeltaObject& it) { return it.last_revision - it.first_revision; });
  cut_short(backup_->folder / largest.key);
  EXPECT_EQ(merge_at(wall_clock() + 3h), 3 + 60);
  must(backup_->store->remove(largest.key));
  EXPECT_EQ(changes(), before);
}

TEST_F(OldDeltas, AreNotMergedAcrossOneThatIsDamaged) {
  const auto modified = std::filesystem::last_write_time(files_[10]);
  cut_short(files_[10]);
  std::filesystem::last_write_time(files_[10], modified);
  merge_at(wall_clock());
  EXPECT_EQ(merge_at(wall_clock() + 3h), 5);
  EXPECT_TRUE(std::filesystem::exists(files_[10]));
}

}  // namespace
}  // namespace quorate::backup
