#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lib/kube/resource.h"

namespace quorate::kube {

// What one list-and-watch has seen. Not thread-safe.
class Store {
 public:
  struct Entry {
    std::string uid;
    std::string version;
    std::string index_key;
    std::string text;      // packed
    uint64_t listing = 0;  // the store's own: the latest list that had begun when this was stored
  };

  // These return what the server last said of the object, if anything.
  std::optional<Entry> put(const Ref& ref, Entry entry);
  std::optional<Entry> erase(const Ref& ref);

  // The items of a list are put() between these. The end returns what the list lacked, which is erased.
  void begin_list() { ++listing_; }
  std::vector<Entry> end_list();

  [[nodiscard]] const Entry* get(const Ref& ref) const;
  [[nodiscard]] std::vector<const Entry*> find(std::string_view index_key) const;
  [[nodiscard]] std::vector<Ref> refs() const;

 private:
  std::map<Ref, Entry> entries_;
  std::set<std::pair<std::string, Ref>> index_;
  uint64_t listing_ = 0;
};

}  // namespace quorate::kube
