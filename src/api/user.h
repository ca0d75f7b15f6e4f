#pragma once

#include <string>
#include <vector>

#include "api/accounts.h"
#include "api/cluster.h"

// The EtcdUser resource. user_fields.cc describes each field.
namespace quorate::api {

struct UserSpec {
  std::string cluster;
  std::vector<Permission> permissions;
  std::string secret_name;

  bool operator==(const UserSpec&) const = default;
};

struct UserStatus {
  int64_t observed_generation = 0;
  std::vector<Condition> conditions;
  std::string secret_name;
  std::string rotation;

  bool operator==(const UserStatus&) const = default;
};

struct EtcdUser {
  Metadata metadata;
  UserSpec spec;
  UserStatus status;

  [[nodiscard]] std::string secret_name() const {
    return spec.secret_name.empty() ? metadata.name + "-etcd-user" : spec.secret_name;
  }
  // Its status with this condition Ready, which is true for the reason "Ready" alone.
  [[nodiscard]] UserStatus status_with(const std::string& reason, const std::string& message, Time now) const {
    Condition ready{"Ready", reason == "Ready" ? Truth::True : Truth::False, reason, message, metadata.generation, now};
    if (!status.conditions.empty() && status.conditions.front().status == ready.status) {
      ready.last_transition_time = status.conditions.front().last_transition_time;
    }
    return {metadata.generation, {ready}, secret_name(), status.rotation};
  }
};

}  // namespace quorate::api
