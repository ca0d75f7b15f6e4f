#pragma once

#include "cli/commands.h"
#include "lib/base/json.h"

namespace quorate::cli {

// How etcd's values are shown to people and to programs.
struct ValueFlags {
  bool shows_secrets = false;

  Parameters parameters();
  // It is a Kubernetes Secret that anyone could read, and was not asked for.
  [[nodiscard]] bool hides(std::string_view key, std::string_view value) const;
  // As lines that cannot steer a terminal, each with its end.
  [[nodiscard]] std::string show(std::string_view key, std::string_view value) const;
  // Sets `value` or else `valueBase64` or else `hidden`, and `object` or `encryptedBy` where they apply.
  void add(json::object& entry, std::string_view key, std::string_view value) const;
  // What differs between the two as they are shown, in the unified format.
  [[nodiscard]] std::string show_change(std::string_view key, std::optional<std::string_view> before,
                                        std::optional<std::string_view> after) const;
};

}  // namespace quorate::cli
