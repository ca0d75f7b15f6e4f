#include <algorithm>

#include "backup/druid/layout.h"
#include "backup/format/catalog.h"
#include "fuzz/target.h"
#include "lib/base/format.h"
#include "support/retention.h"

// A store's listing, a key on each line, as Quorate's layout and as etcd-druid's.
namespace quorate::fuzz {
namespace {

constexpr Time kNow(1798192515437ms);

void check_history(const backup::History& history) {
  for (const backup::FullObject& full : history.fulls) {
    require(key_of(history, full) == full.key, "a full's name is written the same");
    require_writable(full.time);
    int64_t reached = full.revision;
    for (const backup::DeltaObject* delta : deltas_after(history, reached)) {
      require(delta->first_revision <= reached + 1 && delta->last_revision > reached, "a chain has no gap");
      reached = delta->last_revision;
    }
  }
  for (const backup::DeltaObject& delta : history.deltas) {
    require(key_of(history, delta) == delta.key, "a delta's name is written the same");
    require_writable(delta.first_time);
    require_writable(delta.last_time);
  }
  for (const backup::Verification& verification : history.verifications) {
    require(key_of(history, verification) == verification.key, "a verification's name is written the same");
    require_writable(verification.time);
    require_writable(verification.full.time);
  }
  int64_t end = -1;
  for (const backup::Window& window : windows(history)) {
    require(end < window.from.revision && window.from.revision <= window.to.revision, "windows rise");
    end = window.to.revision;
  }
}

void check_catalog(const std::vector<stores::Entry>& listing) {
  const backup::Catalog catalog = backup::parse_catalog(listing);
  const std::vector<std::string> expired = test::expired_objects(catalog, 1h, kNow);
  const backup::FullObject* newest = nullptr;
  for (const backup::History& history : catalog.histories) {
    check_history(history);
    if (!history.fulls.empty()) newest = &history.fulls.back();
  }
  for (const std::string& key : expired) {
    require(std::ranges::count(listing, key, &stores::Entry::key) == 1, "only what is listed expires");
    require(newest == nullptr || key != newest->key, "the newest full stays");
  }
}

void check_druid(const std::vector<stores::Entry>& listing) {
  const auto objects = druid::find_objects(listing);
  require_refusal_among(objects, {Code::InvalidStore});
  if (!objects) return;
  for (const druid::Object& object : *objects) {
    require(object.first_revision >= 0 && object.first_revision <= object.last_revision, "revisions rise");
    require_writable(object.time);
  }
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> keys;
  for (const backup::History& history : {backup::History{1, "a1"}, backup::History{2, "cdf818194e3a8c32"}}) {
    const backup::FullObject full{3, 4, kNow - 3h};
    keys.insert(keys.end(), {key_of(history, full), key_of(history, backup::FullObject{8, 8, kNow - 2h}),
                             key_of(history, backup::DeltaObject{4, 6, kNow - 3h, kNow - 2h}),
                             key_of(history, backup::DeltaObject{6, 9, kNow - 2h, kNow - 2h}),
                             key_of(history, backup::Verification{kNow, full, 6, 1s}), heartbeat_key(history)});
  }
  return {join(keys, "\n"),
          "main/v2/Full-00000000-00000101-1798164487.gz\nmain/v2/Full-00000000-00000101-1798164487.gz/0000000001\n"
          "main/v2/Incr-00000102-00000172-1798164489.zlib.final\nmain/v1/Backup-1/Incr-2-3-4.Z"};
}

void check(std::string_view input) {
  auto keys = split(input, "\n");
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  std::vector<stores::Entry> listing(keys.size());
  for (size_t index = 0; index < keys.size(); ++index) listing[index].key = keys[index];
  check_catalog(listing);
  check_druid(listing);
}

}  // namespace quorate::fuzz
