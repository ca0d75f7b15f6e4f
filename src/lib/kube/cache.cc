#include "lib/kube/cache.h"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "lib/base/format.h"
#include "lib/kube/arena.h"
#include "lib/kube/backoff.h"
#include "lib/kube/packer.h"
#include "lib/kube/store.h"
#include "lib/net/deadline.h"

namespace quorate::kube {
namespace {

constexpr Duration kWatchTimeout = 5min;
constexpr Duration kFirstPause = 100ms;
constexpr Duration kLongestPause = 3s;
// A watch that lasts this long was a success, however it ends.
constexpr Duration kHealthyWatch = 10s;

// After these nothing suggests that our version has become useless.
bool can_resume_after(const Status& ended) {
  return ended.ok() || ended.failed_with(Code::ApiUnreachable) || ended.failed_with(Code::TooManyRequests) ||
         ended.failed_with(Code::ServiceUnavailable);
}

}  // namespace

class Cache::State {
 public:
  State(const Resource& resource, CacheOptions options) : resource_(resource), options_(std::move(options)) {
    if (resource.namespaced) {
      for (const std::string& ns : options_.namespaces) scopes_[ns];
    }
    if (scopes_.empty() || scopes_.contains("")) scopes_ = {{"", Scope()}};
  }

  void start(const Client& client) {
    for (auto& scope : scopes_) {
      threads_.emplace_back([this, client, &scope](const std::stop_token& stop) {
        follow(client.with_stop(stop), scope.first, scope.second, stop);
      });
    }
  }

  void stop() { threads_.clear(); }

  Status wait_until_synced(Duration timeout, const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    const auto all_are_synced = [this] {
      return std::ranges::all_of(scopes_, [](const auto& scope) { return scope.second.is_synced; });
    };
    if (listed_.wait_for(lock, stop, net::Deadline(timeout).remaining(), all_are_synced)) return {};
    const std::string operation = format("list {}", resource_.plural);
    if (stop.stop_requested()) return Error{Code::Cancelled, operation, "cancelled"};
    for (const auto& [ns, scope] : scopes_) {
      if (!scope.is_synced && !scope.last_failure) return scope.last_failure;
    }
    return Error{Code::Timeout, operation, "timed out"};
  }

  // Under the lock; for every store, or only for the one that covers a namespace.
  void visit(const std::function<void(Store&)>& use) {
    const std::lock_guard lock(mutex_);
    for (auto& [ns, scope] : scopes_) use(scope.store);
  }
  void visit(const std::string& ns, const std::function<void(Store&)>& use) {
    const std::lock_guard lock(mutex_);
    const auto scope = scopes_.find(scopes_.contains("") ? "" : ns);
    if (scope != scopes_.end()) use(scope->second.store);
  }

  [[nodiscard]] const Packer& packer() const { return packer_; }

  // Trims the object, too.
  Store::Entry compact(json::value& object) {
    Store::Entry entry{.uid = uid_of(object), .version = resource_version_of(object)};
    if (json::at(object, "/metadata").is_object()) object.at("metadata").get_object().erase("managedFields");
    if (options_.trim) options_.trim(object);
    if (options_.index) entry.index_key = options_.index(object);
    entry.text = packer_.pack(object);
    return entry;
  }

 private:
  struct Scope {
    Store store;
    bool is_synced = false;
    Status last_failure;
  };

  void follow(const Client& client, const std::string& ns, Scope& scope, const std::stop_token& stop) {
    Backoff backoff(kFirstPause, kLongestPause);
    std::string version;  // empty until a list has succeeded
    while (true) {
      const net::Clock::time_point start = net::Clock::now();
      const bool is_resuming = !version.empty();
      Status ended = is_resuming ? Status() : list(client, ns, scope, version);
      if (ended) ended = watch(client, ns, scope, version);
      if (stop.stop_requested()) return;

      if (!can_resume_after(ended)) version.clear();
      // A restarted server says Expired first. It is back, so the outage's long pause must not delay the list.
      const bool is_back = is_resuming && ended.failed_with(Code::Expired);
      if (is_back || (net::Clock::now() - start >= kHealthyWatch && !version.empty())) backoff.reset();
      note(scope, ended);
      if (!net::sleep_for(backoff.next(), stop)) return;
    }
  }

  // An outage is logged once, not at each attempt.
  void note(Scope& scope, const Status& ended) {
    std::unique_lock lock(mutex_);
    const Status previous = std::exchange(scope.last_failure, ended);
    lock.unlock();
    if (ended || ended.failed_with(Code::Expired) || previous.failed_with(ended.error().code)) return;
    options_.log.with("code", name_of(ended.error().code)).warn(ended.error().message());
  }

  Status list(const Client& client, const std::string& ns, Scope& scope, std::string& version) {
    std::unique_lock lock(mutex_);
    scope.store.begin_list();
    lock.unlock();
    const auto listed = client.for_each(resource_, {.ns = ns, .labels = options_.labels, .fields = options_.fields},
                                        [&](json::value object) { put(scope, std::move(object)); });
    QUORATE_TRY(listed);
    version = *listed;

    lock.lock();
    const std::vector<Store::Entry> gone = scope.store.end_list();
    scope.is_synced = true;
    scope.last_failure = {};
    lock.unlock();
    listed_.notify_all();
    for (const Store::Entry& entry : gone) report(entry, nullptr);
    return {};
  }

  Status watch(const Client& client, const std::string& ns, Scope& scope, std::string& version) {
    const WatchOptions options{.ns = ns,
                               .labels = options_.labels,
                               .fields = options_.fields,
                               .resource_version = version,
                               .timeout = jitter(kWatchTimeout),
                               .idle_timeout = options_.watch_idle_timeout};
    net::Clock::time_point heard = net::Clock::now();
    const Status ended = client.watch(resource_, options, [&](WatchEvent event) {
      heard = net::Clock::now();
      version = resource_version_of(event.object);
      const bool has_object = event.type == WatchEvent::Type::Added || event.type == WatchEvent::Type::Modified;
      if (has_object) put(scope, std::move(event.object));

      std::unique_lock lock(mutex_);
      std::optional<Store::Entry> gone;
      if (event.type == WatchEvent::Type::Deleted) gone = scope.store.erase(ref_of(event.object));
      scope.last_failure = {};
      lock.unlock();
      if (gone) report(gone, nullptr);
      return true;
    });
    // The server owes no bookmarks, so silence is a reason to call again, and no failure.
    const bool was_silent =
        ended.failed_with(Code::ApiUnreachable) && net::Clock::now() - heard >= options.idle_timeout;
    return was_silent ? Status() : ended;
  }

  void put(Scope& scope, json::value object) {
    const Ref ref = ref_of(object);
    const Store::Entry entry = compact(object);
    std::unique_lock lock(mutex_);
    std::optional<Store::Entry> before = scope.store.put(ref, entry);
    lock.unlock();

    // Between two lists, an object may have been replaced by another of its name.
    if (before && before->uid != entry.uid) report(std::exchange(before, std::nullopt), nullptr);
    if (!before || before->version != entry.version || entry.version.empty()) report(before, object);
  }

  void report(const std::optional<Store::Entry>& before, const json::value& after) const {
    if (options_.on_change) options_.on_change(before ? packer_.unpack(before->text) : json::value(), after);
  }

  const Resource resource_;
  const CacheOptions options_;
  Packer packer_;

  std::mutex mutex_;
  std::condition_variable_any listed_;
  std::map<std::string, Scope> scopes_;  // by namespace; the empty one is all
  std::vector<std::jthread> threads_;
};

// The threads run only while state_ is set, since on_change may read this cache.
Cache::Cache(const Client& client, const Resource& resource, CacheOptions options)
    : state_(std::make_unique<State>(resource, std::move(options))) {
  state_->start(client);
}

Cache::~Cache() { state_->stop(); }

Status Cache::wait_until_synced(Duration timeout, const std::stop_token& stop) const {
  return state_->wait_until_synced(timeout, stop);
}

bool Cache::synced() const { return wait_until_synced(0ms).ok(); }

std::optional<json::value> Cache::get(const Ref& ref) const {
  std::string text;
  state_->visit(ref.ns, [&](const Store& store) {
    if (const Store::Entry* entry = store.get(ref)) text = entry->text;
  });
  if (text.empty()) return std::nullopt;
  return state_->packer().unpack(text, make_arena());
}

std::vector<json::value> Cache::find(std::string_view index_key) const {
  std::vector<std::string> texts;  // parsed once the lock is free
  state_->visit([&](const Store& store) {
    for (const Store::Entry* entry : store.find(index_key)) texts.push_back(entry->text);
  });
  const boost::json::storage_ptr arena = make_arena();
  std::vector<json::value> objects;
  objects.reserve(texts.size());
  for (const std::string& text : texts) objects.push_back(state_->packer().unpack(text, arena));
  return objects;
}

std::vector<Ref> Cache::refs() const {
  std::vector<Ref> all;
  state_->visit([&](const Store& store) { std::ranges::move(store.refs(), std::back_inserter(all)); });
  return all;
}

}  // namespace quorate::kube
