#include "backup/stores/config.h"

#include <charconv>
#include <cstdlib>

#include "lib/base/format.h"
#include "lib/base/trimmed.h"
#include "lib/net/url.h"

namespace quorate::stores {

Error invalid_store(std::string cause) { return {Code::InvalidStore, "open the store", std::move(cause)}; }

Config Config::secret_alone() const {
  Config alone = *this;
  alone.sees_environment_ = false;
  return alone;
}

std::string Config::text(Names names, std::string_view fallback) const {
  for (const char* name : names) {
    if (std::string value = trimmed(bytes(name)); !value.empty()) return value;
  }
  for (const char* name : names) {
    if (!sees_environment_ || std::string_view(name).find('_') == std::string_view::npos) continue;
    const char* variable = std::getenv(name);
    if (std::string value = trimmed(variable != nullptr ? variable : ""); !value.empty()) return value;
  }
  return std::string(fallback);
}

std::string Config::bytes(const char* name) const {
  const auto entry = settings_.find(name);
  return entry == settings_.end() ? "" : entry->second;
}

Result<bool> Config::flag(Names names, bool fallback) const {
  const std::string value = net::lower_case(text(names));
  if (value.empty()) return fallback;
  if (value == "true" || value == "t" || value == "1") return true;
  if (value == "false" || value == "f" || value == "0") return false;
  return invalid_store(format("{} must be true or false", *names.begin()));
}

Result<int> Config::number(Names names, int fallback, int least, int most) const {
  const std::string value = text(names);
  if (value.empty()) return fallback;
  int parsed = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), parsed);
  if (error == std::errc() && *end == '\0' && parsed >= least && parsed <= most) return parsed;
  return invalid_store(format("{} must be a number from {} to {}", *names.begin(), least, most));
}

}  // namespace quorate::stores
