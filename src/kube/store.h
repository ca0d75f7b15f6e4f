#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "kube/resource.h"

namespace quorate::kube {

// What one list-and-watch has seen, with our own writes laid over it until the watch catches up. Not thread-safe.
class Store {
 public:
  using Instant = std::chrono::steady_clock::time_point;

  struct Entry {
    std::string uid;
    uint64_t version = 0;
    std::string index_key;
    std::string text;
    uint64_t listing = 0;  // the store's own: the latest list that had begun when this was stored
  };

  // These return what the server last said of the object, if anything.
  std::optional<Entry> put(const Ref& ref, Entry entry);
  std::optional<Entry> erase(const Ref& ref);
  // The watch has delivered everything up to this version.
  void advance(uint64_t version, Instant now);

  // The items of a list are put() between these. The end returns what the list lacked, which is erased.
  void begin_list() { ++listing_; }
  std::vector<Entry> end_list(uint64_t version, Instant now);

  void remember(const Ref& ref, Entry entry);
  void forget(const Ref& ref, const std::string& uid, Instant now);

  [[nodiscard]] const Entry* get(const Ref& ref) const;
  [[nodiscard]] std::vector<const Entry*> find(std::string_view index_key) const;
  [[nodiscard]] std::vector<Ref> refs() const;

 private:
  struct Forgotten {
    Ref ref;
    Instant since;
  };

  std::optional<Entry> extract(const Ref& ref);

  std::map<Ref, Entry> watched_;
  std::set<std::pair<std::string, Ref>> index_;  // of watched_
  std::map<Ref, Entry> remembered_;
  std::map<std::string, Forgotten> forgotten_;  // by uid
  uint64_t version_ = 0;
  uint64_t listing_ = 0;
};

// Within one resource, the API server's versions are integers that grow. Zero for anything else.
uint64_t parse_version(std::string_view resource_version);

}  // namespace quorate::kube
