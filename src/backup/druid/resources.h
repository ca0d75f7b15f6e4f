#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/json.h"
#include "lib/base/result.h"
#include "lib/base/time.h"

// etcd-druid's resources as Quorate's, and Quorate's status as etcd-druid's. Nothing here has an effect.
namespace quorate::druid {

inline constexpr const char* kVersionAnnotation = "quorate.dev/version";

// A Secret in Quorate's layout, from the user's in etcd-druid's.
struct Recipe {
  struct Part {
    std::string secret;
    std::map<std::string, std::string> keys;  // the new name of each entry that is taken; empty takes all
  };

  std::string name;
  std::vector<Part> parts;
  std::map<std::string, std::string> entries = {};
};

std::string write_recipes(const std::vector<Recipe>& recipes);
// None, of a format that is not known.
std::vector<Recipe> read_recipes(const std::string& text);

struct Translation {
  json::object spec;  // of the EtcdCluster
  std::vector<Recipe> secrets;
  std::vector<std::string> ignored;  // the paths of settings that have no effect
};

// Joins etcd-druid's own members, if there are `inherited` of them. Fails with SettingRefused for what cannot be
// left out without harm.
Result<Translation> translate_etcd(const json::value& etcd, int inherited);

struct Store {
  std::string url;
  Recipe secret;  // with no name if it needs none
};
// `path` leads to the store in the object's spec.
Result<Store> translate_store(const json::value& object, const std::string& path, const std::string& secret_name);

// What Quorate has made of an Etcd.
struct Standing {
  json::value cluster;  // null if there is none
  std::vector<json::value> members;
  std::vector<std::string> ignored;
  std::optional<Error> error;
  int64_t applied_generation = 0;
};
json::object etcd_status(const json::value& etcd, const Standing& standing, Time now);

// It keeps the times of the object's condition of that type, as far as they still hold.
json::object condition(const json::value& object, const std::string& type, const std::string& status,
                       const std::string& reason, const std::string& message, Time now);
// The same for its lastOperation.
json::object operation(const json::value& object, const std::string& type, const std::string& state,
                       const std::string& description, Time now);

}  // namespace quorate::druid
