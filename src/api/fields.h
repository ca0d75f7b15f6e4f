#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <type_traits>
#include <vector>

#include "api/values.h"
#include "api/version.h"
#include "lib/base/json.h"
#include "lib/base/time.h"

// One table of fields for each struct gives its reader, its writer and its schema. A table is a function
//   void fields(Of<T>, auto& field) { field("name", &T::member, "description", Rules{...}); }
// and an enumeration has
//   constexpr auto names(Of<E>) { return std::array{"First", "Second"}; }
namespace quorate::api {

template <typename T>
struct Of {};

struct Check {
  std::string rule;  // CEL
  std::string message;
  std::string field_path = {};  // of the field that is blamed, if that is a deeper one
};

struct Rules {
  bool required = false;
  bool schema_default = false;  // the API server fills it in
  bool schemaless = false;
  std::vector<Check> checks = {};
  std::string schema = {};  // further keywords, as JSON
};

namespace plain {

// `read` leaves the target alone and returns false when the value is not of its kind.
// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot stand in parentheses
#define QUORATE_PLAIN(Type)                         \
  bool read(const json::value& from, Type& target); \
  json::value write(const Type& source);            \
  json::object schema(Of<Type>)
// NOLINTEND(bugprone-macro-parentheses)

using Strings = std::map<std::string, std::string>;
using StringSet = std::set<std::string>;
QUORATE_PLAIN(bool);
QUORATE_PLAIN(int);
QUORATE_PLAIN(int64_t);
QUORATE_PLAIN(std::string);
QUORATE_PLAIN(Strings);
QUORATE_PLAIN(StringSet);
QUORATE_PLAIN(Code);
QUORATE_PLAIN(Duration);
QUORATE_PLAIN(Time);
QUORATE_PLAIN(ExactTime);
QUORATE_PLAIN(Quantity);
QUORATE_PLAIN(Opaque);
QUORATE_PLAIN(Scalar);
QUORATE_PLAIN(Version);
QUORATE_PLAIN(VersionChoice);
#undef QUORATE_PLAIN

// Adds the description, the default and the rules to a field's schema.
json::object annotate(json::object schema, std::string description, const json::value& initial, const Rules& rules);

}  // namespace plain

template <typename T>
concept Plain = requires { plain::schema(Of<T>{}); };
template <typename T>
inline constexpr bool kIsOptional = false;
template <typename T>
inline constexpr bool kIsOptional<std::optional<T>> = true;
template <typename T>
inline constexpr bool kIsVector = false;
template <typename T>
inline constexpr bool kIsVector<std::vector<T>> = true;

// Reads all that it can, and appends to `invalid` the path of each value that it cannot.
template <typename T>
void read_into(const json::value& from, T& target, const std::string& path, std::vector<std::string>& invalid) {
  if (from.is_null()) return;
  if constexpr (Plain<T>) {
    if (!plain::read(from, target)) invalid.push_back(path);
  } else if constexpr (kIsOptional<T>) {
    const size_t before = invalid.size();
    read_into(from, target.emplace(), path, invalid);
    if (Plain<typename T::value_type> && invalid.size() > before) target.reset();
  } else if constexpr (kIsVector<T>) {
    if (!from.is_array()) invalid.push_back(path);
    for (const json::value& item : json::items(from, "")) read_into(item, target.emplace_back(), path, invalid);
  } else if constexpr (std::is_enum_v<T>) {
    int index = 0;
    for (const char* name : names(Of<T>{})) {
      if (from.is_string() && from.get_string() == name) return void(target = static_cast<T>(index));
      ++index;
    }
    invalid.push_back(path);
  } else {
    const json::object* object = from.if_object();
    if (object == nullptr) return invalid.push_back(path);
    auto field = [&](const char* name, auto member, const char*, const auto&...) {
      if (const auto* found = object->if_contains(name)) read_into(*found, target.*member, path + "." + name, invalid);
    };
    fields(Of<T>{}, field);
  }
}

template <typename T>
json::value write_value(const T& source) {
  if constexpr (Plain<T>) {
    return plain::write(source);
  } else if constexpr (kIsOptional<T>) {
    return source ? write_value(*source) : json::value();
  } else if constexpr (kIsVector<T>) {
    json::array items;
    for (const auto& item : source) items.push_back(write_value(item));
    return items;
  } else if constexpr (std::is_enum_v<T>) {
    return json::value(names(Of<T>{}).at(static_cast<size_t>(source)));
  } else {
    json::object object;
    const T initial{};
    auto field = [&](const char* name, auto member, const char*, const Rules& rules = {}) {
      using Member = std::remove_cvref_t<decltype(source.*member)>;
      constexpr bool kCanBeEmpty = Plain<Member> || kIsOptional<Member> || kIsVector<Member>;
      const bool empty = kCanBeEmpty && source.*member == Member{} && initial.*member == Member{};
      if (!empty || rules.required) object[name] = write_value(source.*member);
    };
    fields(Of<T>{}, field);
    return object;
  }
}

// With `defaults`, each description ends with the field's default.
template <typename T>
json::object schema_of(bool defaults) {
  if constexpr (Plain<T>) {
    return plain::schema(Of<T>{});
  } else if constexpr (kIsOptional<T>) {
    return schema_of<typename T::value_type>(defaults);
  } else if constexpr (kIsVector<T>) {
    return {{"type", "array"}, {"items", schema_of<typename T::value_type>(defaults)}};
  } else if constexpr (std::is_enum_v<T>) {
    const auto all = names(Of<T>{});
    return {{"type", "string"}, {"enum", json::array(all.begin(), all.end())}};
  } else {
    json::object properties;
    json::array required;
    const T initial{};
    const json::value initial_values = defaults ? write_value(initial) : json::value();
    auto field = [&](const char* name, auto member, const char* description, const Rules& rules = {}) {
      using Member = std::remove_cvref_t<decltype(initial.*member)>;
      properties[name] = plain::annotate(rules.schemaless ? plain::schema(Of<Opaque>{}) : schema_of<Member>(defaults),
                                         description, json::at(initial_values, std::string("/") + name), rules);
      if (rules.required) required.emplace_back(name);
    };
    fields(Of<T>{}, field);
    json::object schema{{"type", "object"}};
    if (!properties.empty()) schema["properties"] = std::move(properties);
    if (!required.empty()) schema["required"] = std::move(required);
    return schema;
  }
}

}  // namespace quorate::api
