#include "cli/retention_preview.h"

#include <algorithm>

#include "backup/format/retention.h"
#include "cli/target.h"
#include "lib/base/format.h"

namespace quorate::cli {
namespace {

// What retention would remove now.
class Doomed {
 public:
  Doomed(const backup::Catalog& catalog, const api::Backup& settings, Time now)
      : expired_(backup::find_expired(catalog, settings.retention, settings.keep.value_or(api::Keep{}), now)) {}

  [[nodiscard]] bool has(const backup::History& /*history*/, const backup::FullObject& full) const {
    return std::ranges::any_of(expired_,
                               [&](const backup::Expiry& it) { return std::ranges::count(it.keys, full.key) > 0; });
  }
  [[nodiscard]] bool has(const backup::History& history, const backup::DeltaObject& delta) const {
    return std::ranges::any_of(expired_, [&](const backup::Expiry& it) {
      return it.history->sequence == history.sequence && it.covers(delta);
    });
  }

 private:
  std::vector<backup::Expiry> expired_;
};

Result<std::string> count_deletions(const restore::Archive& archive, const std::string& owner,
                                    const api::Backup& present, const api::Backup& next) {
  backup::Catalog catalog;
  for (const restore::Chain& chain : archive.chains()) {
    if (chain.owner == owner) catalog.histories.push_back(chain.objects);
  }
  const Time now = wall_clock();
  const Doomed anyway(catalog, present, now);
  const Doomed then(catalog, next, now);
  int64_t fulls = 0;
  int64_t deltas = 0;
  int64_t bytes = 0;
  Time first = Time::max();
  Time last = Time::min();
  for (const restore::Chain& chain : archive.chains()) {
    if (chain.owner != owner) continue;
    const auto count = [&](const auto& object, Time time, int64_t& counter) {
      if (!then.has(chain.objects, object) || anyway.has(chain.objects, object)) return false;
      ++counter;
      bytes += object.size;
      std::tie(first, last) = std::pair(std::min(first, time), std::max(last, time));
      return false;
    };
    for (const backup::FullObject& full : chain.objects.fulls) count(full, full.time, fulls);
    QUORATE_TRY(
        archive.deltas_where(chain, [&](const backup::DeltaObject& it) { return count(it, it.last_time, deltas); }));
  }
  if (fulls + deltas == 0) return std::string();
  return format("it deletes {} and {} for good, which take {} and date from {} to {}",
                maintenance::count_of(fulls, "full snapshot"), maintenance::count_of(deltas, "delta"),
                maintenance::describe_size(bytes), format_time(first), format_time(last));
}

}  // namespace

std::string foresee_deletions(const kube::Ref& cluster, KubectlFlags kubectl, const api::Backup& present,
                              const api::Backup& next) {
  const api::Keep had = present.keep.value_or(api::Keep{});
  const api::Keep has = next.keep.value_or(api::Keep{});
  const bool keeps_less = next.retention < present.retention || has.daily < had.daily || has.weekly < had.weekly ||
                          has.monthly < had.monthly;
  if (!keeps_less || next.url != present.url) return "";
  kubectl.ns = cluster.ns;
  const auto target = Target::open({.name = cluster.name, .kubectl = std::move(kubectl)}, {.backup = true}, {});
  const auto told =
      target ? count_deletions((*target)->reader().archive(), cluster.key(), present, next) : target.error();
  return told ? *told : "it keeps fewer backups, and what it deletes cannot be counted: " + told.error().message();
}

}  // namespace quorate::cli
