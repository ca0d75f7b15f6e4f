#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/time.h"
#include "lib/kube/client.h"
#include "lib/kube/resource.h"

namespace quorate::kube {

struct CacheOptions {
  std::string labels;
  std::string fields;
  std::vector<std::string> namespaces;  // empty is all; each one costs a watch and a thread

  // Drops what nobody reads, before an object is stored.
  std::function<void(json::value& object)> trim;
  // The key under which find() returns an object; empty for none.
  std::function<std::string(const json::value& object)> index;
  // Each change that the server reports, also in the first list and of the caller's own writes. `before` is null for a
  // new object, and `after` for one that is gone. Called from the watching threads, after the cache has changed and
  // with no lock held.
  std::function<void(const json::value& before, const json::value& after)> on_change;

  Duration watch_idle_timeout = 2min;
  Log log;
};

// A copy of the objects of one resource, kept fresh by list and watch from construction to destruction.
// They are stored as text, without managedFields, so each read parses its own copy. Thread-safe.
class Cache {
 public:
  Cache(const Client& client, const Resource& resource, CacheOptions options);
  ~Cache();

  // Fails with the last error of the list, or with Timeout or Cancelled.
  Status wait_until_synced(Duration timeout, const std::stop_token& stop = {}) const;
  [[nodiscard]] bool synced() const;

  [[nodiscard]] std::optional<json::value> get(const Ref& ref) const;
  // In order of namespace and name.
  [[nodiscard]] std::vector<json::value> find(std::string_view index_key) const;
  [[nodiscard]] std::vector<Ref> refs() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace quorate::kube
