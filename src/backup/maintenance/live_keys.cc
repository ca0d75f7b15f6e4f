#include "backup/maintenance/live_keys.h"

#include "lib/base/format.h"
#include "lib/base/printable.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {
namespace {

constexpr Duration kPatience = 1min;
// Within etcd's defaults. Lower limits are found by trying.
constexpr size_t kMostWrites = 128;
constexpr size_t kMostBytes = size_t{1} << 20;

// Only for calls that can be repeated.
template <typename Call>
auto patiently(const Work& work, const Call& call) -> decltype(call()) {
  const net::Deadline deadline(kPatience);
  while (true) {
    QUORATE_TRY(work.go_on());
    auto outcome = call();
    const bool may_pass = outcome.failed_with(Code::NotReady) || outcome.failed_with(Code::Timeout) ||
                          outcome.failed_with(Code::LeaseNotFound);
    if (!may_pass || !deadline.check()) return outcome;
    net::sleep_for(200ms, work.stop);
  }
}

}  // namespace

Status for_each_page(const etcd::Client& client, etcd::Range range, const Work& work,
                     const std::function<Status(const std::vector<etcd::KeyValue>&)>& visit) {
  while (true) {
    const auto page = patiently(work, [&] { return client.range(range, kCallLimit); });
    QUORATE_TRY(page);
    QUORATE_TRY(visit(page->items));
    if (!page->more || page->items.empty()) return {};
    range.key = page->items.back().key + '\0';
  }
}

// etcd walks all the rest of a range for each page. So long pages of bare keys mark out short ranges.
Status for_each_stretch(const etcd::Client& client, etcd::Range range, const Work& work,
                        const std::function<Result<bool>(Stretch)>& needs_values,
                        const std::function<Status(const std::vector<etcd::KeyValue>&)>& visit) {
  constexpr size_t kValuesInAPage = 32;
  range.limit = 2048;
  range.keys_only = true;
  return for_each_page(client, range, work, [&](Stretch page) -> Status {
    for (size_t at = 0; at < page.size(); at += kValuesInAPage) {
      const Stretch keys = page.subspan(at, std::min(kValuesInAPage, page.size() - at));
      const auto is_needed = needs_values(keys);
      QUORATE_TRY(is_needed);
      const etcd::Range stretch{keys.front().key, keys.back().key + '\0', range.revision, kValuesInAPage};
      if (*is_needed) QUORATE_TRY(for_each_page(client, stretch, work, visit));
    }
    return {};
  });
}

Batcher::Batcher(const etcd::Client& client, const std::vector<merge::Lease>& leases, const Work& work,
                 Listener listener)
    : client_(client), work_(work), listener_(std::move(listener)) {
  for (const merge::Lease& lease : leases) ttls_[lease.id] = lease.ttl;
}

Status Batcher::add(etcd::Write write) {
  const size_t size = write.key.size() + (write.value ? write.value->size() : 0);
  if (writes_.size() == kMostWrites || bytes_ + size > kMostBytes) QUORATE_TRY(flush());
  writes_.push_back(std::move(write));
  bytes_ += size;
  return {};
}

Status Batcher::flush() {
  bytes_ = 0;
  return writes_.empty() ? Status() : apply(std::exchange(writes_, {}));
}

Status Batcher::apply(std::span<const etcd::Write> writes) {
  const Status applied = patiently(work_, [&] { return attempt(writes); });
  if (writes.size() > 1 && (applied.failed_with(Code::TooLarge) || applied.failed_with(Code::Conflict))) {
    QUORATE_TRY(apply(writes.first(writes.size() / 2)));
    return apply(writes.subspan(writes.size() / 2));
  }
  if (applied.failed_with(Code::Conflict)) return settle_conflict(writes[0]);
  if (applied.failed_with(Code::TooLarge))
    return Error{Code::TooLarge, "put " + fit(printable(writes[0].key), 200), applied.error().cause};
  QUORATE_TRY(applied);
  for (const etcd::Write& write : writes) listener_(write, true);
  return {};
}

// The change may be this very write, from a try whose answer was lost.
Status Batcher::settle_conflict(const etcd::Write& write) {
  const auto now = patiently(work_, [&] { return client_.get(write.key, kCallLimit); });
  QUORATE_TRY(now);
  listener_(write, *now == write.value);
  return {};
}

Status Batcher::attempt(std::span<const etcd::Write> writes) {
  for (const etcd::Write& write : writes) {
    if (write.lease == 0 || live_leases_.contains(write.lease)) continue;
    const auto ttl = ttls_.find(write.lease);
    if (ttl == ttls_.end()) return Error{Code::BrokenChain, "", format("the backup lacks the lease {:x}", write.lease)};
    const Status granted = client_.grant_lease(write.lease, ttl->second, kCallLimit);
    if (!granted.failed_with(Code::LeaseExists)) QUORATE_TRY(granted);
    if (granted) ++granted_;
    live_leases_.insert(write.lease);
  }
  const auto applied = client_.apply(writes, kCallLimit);
  // One has expired since it was last seen.
  if (applied.failed_with(Code::LeaseNotFound)) live_leases_.clear();
  return applied;
}

}  // namespace quorate::maintenance
