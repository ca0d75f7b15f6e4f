#pragma once

#include <string>
#include <vector>

#include "api/accounts.h"
#include "api/cluster.h"

// The EtcdUser resource. user_fields.cc describes each field.
namespace quorate::api {

enum class Login { Certificate, Password };

struct UserSpec {
  std::string cluster;
  std::vector<Permission> permissions;
  std::string secret_name;
  Login login = Login::Certificate;

  bool operator==(const UserSpec&) const = default;
};

// In status.rotation, before the identity that the user had in the cluster that it was moved from.
inline constexpr std::string_view kMovedUser = "moved:";

struct UserStatus {
  int64_t observed_generation = 0;
  std::vector<Condition> conditions;
  std::string secret_name;
  std::string rotation;
  std::string applied;

  bool operator==(const UserStatus&) const = default;
};

struct EtcdUser {
  Metadata metadata;
  UserSpec spec;
  UserStatus status;

  // What its password and its certificate's name follow from.
  [[nodiscard]] std::string identity() const {
    return status.rotation.starts_with(kMovedUser) ? status.rotation.substr(kMovedUser.size())
                                                   : metadata.uid + status.rotation;
  }
  [[nodiscard]] std::string secret_name() const {
    return spec.secret_name.empty() ? metadata.name + "-etcd-user" : spec.secret_name;
  }
  // Its status with this condition Ready, which is true for the reason "Ready" alone.
  [[nodiscard]] UserStatus status_with(const std::string& reason, const std::string& message, Time now) const {
    Condition ready{"Ready", reason == "Ready" ? Truth::True : Truth::False, reason, message, metadata.generation, now};
    std::vector conditions{ready};
    if (ready.status != Truth::True) {
      const char* type = reason == "Pending" || reason == "NoCluster" ? kReconciling : kStalled;
      conditions.push_back({type, Truth::True, reason, message, metadata.generation, now});
    }
    for (Condition& current : conditions) {
      for (const Condition& earlier : status.conditions) {
        if (earlier.type == current.type && earlier.status == current.status)
          current.last_transition_time = earlier.last_transition_time;
      }
    }
    return {metadata.generation, std::move(conditions), secret_name(), status.rotation, status.applied};
  }
};

}  // namespace quorate::api
