#pragma once

#include <gtest/gtest.h>

#include "support/api_server.h"

namespace quorate::kube {

// "ok", or the error's code.
inline std::string code(const Status& status) { return status ? "ok" : name_of(status.error().code); }

// The tests share one server, and each has a namespace to itself.
class Kubernetes : public testing::Test {
 protected:
  static test::ApiServer& server() {
    static test::ApiServer shared;
    return shared;
  }

  [[nodiscard]] json::value object(const std::string& name, json::object fields = {}) const {
    json::value& metadata = fields["metadata"];
    if (metadata.is_null()) metadata.emplace_object();
    metadata.as_object()["namespace"] = ns_;
    metadata.as_object()["name"] = name;
    return fields;
  }
  [[nodiscard]] json::value object(const std::string& name, const char* fields) const {
    return object(name, json::parse(fields)->as_object());
  }

  const Client client_ = server().client();
  const std::string ns_ = name_of(*client_.create(kNamespaces, *json::parse(R"({"metadata":{"generateName":"t"}})")));
};

}  // namespace quorate::kube
