#pragma once

#include <string>
#include <vector>

#include "api/fields.h"

// What all of Quorate's resources have in common.
namespace quorate::api {

struct Column {
  std::string name;
  std::string type;
  std::string path;
  bool wide = false;
};

struct Definition {
  std::string kind;
  std::string short_name;
  std::string description;
  json::object spec;
  json::object status;
  bool spec_required = true;
  json::array checks = {};  // on the whole object
  std::vector<Column> columns;
  json::object scale = {};
};

json::object render_definition(const Definition& definition);
Metadata read_metadata(const json::value& object);

}  // namespace quorate::api
