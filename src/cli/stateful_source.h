#pragma once

#include <map>
#include <string>
#include <vector>

#include "lib/base/json.h"

// What the objects of an etcd in a StatefulSet say of it.
namespace quorate::cli {

struct StatefulSource {
  json::value stateful_set;
  std::vector<json::value> services;  // all of its namespace

  // etcd's flags without dashes, as far as its container's arguments and plain variables give them.
  [[nodiscard]] std::map<std::string, std::string> flags() const;
  [[nodiscard]] int client_port() const;
  [[nodiscard]] std::vector<std::string> pods() const;
  [[nodiscard]] std::string address_of(const std::string& pod) const;
  // The Services through which its clients come. A headless one counts only if there is no other.
  [[nodiscard]] std::vector<json::value> client_services() const;
  // An EtcdCluster's spec with its size, volumes, resources and tuning.
  [[nodiscard]] json::object spec() const;

 private:
  [[nodiscard]] const json::value& container() const;
};

}  // namespace quorate::cli
