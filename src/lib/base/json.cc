#include "lib/base/json.h"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <vector>

#include "lib/base/format.h"

namespace quorate::json {

Result<value> parse(std::string_view text) {
  boost::json::parse_options options;
  options.max_depth = 200;  // managedFields nest as deep as the object that they describe, and more
  options.allow_invalid_utf8 = true;
  boost::json::error_code error;
  value document = boost::json::parse(text, error, {}, options);
  if (error == boost::json::error::too_deep) {
    return Error{Code::InvalidJSON, "parse JSON", format("it is nested more than {} deep", options.max_depth)};
  }
  if (error) return Error{Code::InvalidJSON, "parse JSON", error.message()};
  return document;
}

std::string dump(const value& document) { return boost::json::serialize(document); }

std::string canonical(const value& document) {
  std::vector<std::string> parts;
  if (const array* elements = document.if_array()) {
    for (const value& element : *elements) parts.push_back(canonical(element));
    return "[" + join(parts, ",") + "]";
  }
  if (const object* members = document.if_object()) {
    for (const auto& member : *members) parts.push_back(dump(member.key()) + ":" + canonical(member.value()));
    std::ranges::sort(parts);
    return "{" + join(parts, ",") + "}";
  }
  return dump(document);
}

const value& at(const value& document, std::string_view path) {
  static const value kNull;
  boost::json::error_code error;
  const value* found = document.find_pointer(path, error);
  return found != nullptr ? *found : kNull;
}

std::string text(const value& document, std::string_view path) {
  const auto* found = at(document, path).if_string();
  return found != nullptr ? std::string(*found) : std::string();
}

int64_t integer(const value& document, std::string_view path) {
  const int64_t* found = at(document, path).if_int64();
  return found != nullptr ? *found : 0;
}

bool flag(const value& document, std::string_view path) {
  const bool* found = at(document, path).if_bool();
  return found != nullptr && *found;
}

const array& items(const value& document, std::string_view path) {
  static const array kNone;
  const array* found = at(document, path).if_array();
  return found != nullptr ? *found : kNone;
}

std::map<std::string, std::string> strings(const value& document, std::string_view path) {
  std::map<std::string, std::string> entries;
  const object* found = at(document, path).if_object();
  if (found == nullptr) return entries;
  for (const auto& member : *found) {
    if (member.value().is_string()) entries.emplace(member.key(), member.value().get_string());
  }
  return entries;
}

object from_strings(const std::map<std::string, std::string>& entries) {
  object members;
  for (const auto& [key, entry] : entries) members[key] = entry;
  return members;
}

}  // namespace quorate::json
