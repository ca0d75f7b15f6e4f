#pragma once

#include <optional>
#include <string>

#include "hosts/objects.h"
#include "lib/pki/pki.h"

namespace quorate::operate {

// What the Secret NAME-control-ca holds: how the operator and a cluster's agents know each other.
struct ControlCa {
  pki::KeyPair ca;
  pki::KeyPair caller;
  std::string seed;     // of the members' tokens
  std::string jwt_key;  // that etcd's members share

  static Result<ControlCa> make(const api::Metadata& cluster, Time now);
  // Absent if the Secret is, or has been altered.
  static std::optional<ControlCa> read(const json::value& secret);

  [[nodiscard]] hosts::SecretData data() const;
  [[nodiscard]] std::string token_for(const std::string& member) const;
  [[nodiscard]] hosts::SecretData credentials_for(const std::string& member) const;
};

}  // namespace quorate::operate
