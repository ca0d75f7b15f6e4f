#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "backup/stores/store.h"

namespace quorate::stores {

Error invalid_store(std::string cause);

// The Secret's entries, and behind them the environment.
class Config {
 public:
  using Names = std::initializer_list<const char*>;

  explicit Config(Settings settings) : settings_(std::move(settings)) {}

  // The same, blind to the environment: a credential must not be pieced together from both.
  [[nodiscard]] Config secret_alone() const;

  // The first name that has a value, trimmed; or empty. Names with an underscore may also be variables.
  [[nodiscard]] std::string text(Names names, std::string_view fallback = {}) const;
  // An entry of the Secret, byte for byte.
  [[nodiscard]] std::string bytes(const char* name) const;
  // These fail with InvalidStore.
  Result<bool> flag(Names names, bool fallback = false) const;
  Result<int> number(Names names, int fallback, int least, int most) const;

 private:
  Settings settings_;
  bool sees_environment_ = true;
};

}  // namespace quorate::stores
