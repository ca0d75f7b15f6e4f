#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "lib/base/result.h"
#include "lib/base/time.h"

namespace quorate::operate {

// The actions of one cluster that have failed, by key. Losing this costs only a retry.
class ActionBackoff {
 public:
  // Returns whether the error is worth telling: a race or a call for patience is not, until it lasts.
  bool note(const std::string& key, const Error& error, Time now);
  // Returns whether it had failed.
  bool clear(const std::string& key) { return entries_.erase(key) > 0; }
  // Forgets those that are no longer tried. A new generation may have removed any cause, so it ends all waiting.
  void update(int64_t generation, Time now);

  [[nodiscard]] std::set<std::string> backing_off(Time now) const;
  [[nodiscard]] bool empty() const { return entries_.empty(); }
  [[nodiscard]] std::vector<Error> errors() const;
  [[nodiscard]] std::optional<Error> error_of(const std::string& key) const;

 private:
  struct Entry {
    Error error;
    Time first;
    Time retry_at;
    int told = 0;
  };

  std::map<std::string, Entry> entries_;
  int64_t generation_ = 0;
};

}  // namespace quorate::operate
