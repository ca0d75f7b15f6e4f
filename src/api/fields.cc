#include "api/fields.h"

#include <utility>

#include "lib/base/format.h"

namespace quorate::api::plain {
namespace {

template <typename T>
bool take(const Result<T>& parsed, T& target) {
  if (parsed) target = *parsed;
  return parsed.ok();
}

}  // namespace

bool read(const json::value& from, bool& target) {
  if (from.is_bool()) target = from.get_bool();
  return from.is_bool();
}
json::value write(const bool& source) { return source; }
json::object schema(Of<bool>) { return {{"type", "boolean"}}; }

bool read(const json::value& from, int64_t& target) {
  if (from.is_int64()) target = from.get_int64();
  return from.is_int64();
}
json::value write(const int64_t& source) { return source; }
json::object schema(Of<int64_t>) { return {{"type", "integer"}, {"format", "int64"}}; }

bool read(const json::value& from, int& target) {
  const bool fits = from.is_int64() && std::in_range<int>(from.get_int64());
  if (fits) target = static_cast<int>(from.get_int64());
  return fits;
}
json::value write(const int& source) { return source; }
json::object schema(Of<int>) { return {{"type", "integer"}, {"format", "int32"}}; }

bool read(const json::value& from, std::string& target) {
  if (from.is_string()) target = json::text(from, "");
  return from.is_string();
}
json::value write(const std::string& source) { return json::value(source); }
json::object schema(Of<std::string>) { return {{"type", "string"}}; }

bool read(const json::value& from, Strings& target) {
  if (!from.is_object()) return false;
  Strings entries;
  // YAML makes a number or a boolean of what people leave unquoted.
  for (const auto& [key, value] : from.get_object()) {
    if (value.is_structured()) return false;
    if (value.is_null()) continue;
    if (value.is_double()) {
      entries[key] = format("{}", value.get_double());
    } else {
      entries[key] = value.is_string() ? json::text(value, "") : json::dump(value);
    }
  }
  target = std::move(entries);
  return true;
}
json::value write(const Strings& source) { return json::from_strings(source); }
json::object schema(Of<Strings>) { return {{"type", "object"}, {"additionalProperties", schema(Of<std::string>{})}}; }

bool read(const json::value& from, Duration& target) { return take(parse_duration(json::text(from, "")), target); }
json::value write(const Duration& source) { return json::value(format_duration(source)); }
json::object schema(Of<Duration>) {
  json::array checks;
  checks.push_back({{"rule", "self.matches('^([0-9]{1,6}(ms|s|m|h|d|w))+$') && self.matches('[1-9]')"},
                    {"message", "must be a duration above zero, such as 30s, 10m, 1h30m or 7d"}});
  return {{"type", "string"}, {"maxLength", 32}, {"x-kubernetes-validations", std::move(checks)}};
}

bool read(const json::value& from, Time& target) { return take(parse_time(json::text(from, "")), target); }
json::value write(const Time& source) { return json::value(format_time(source)); }
json::object schema(Of<Time>) { return {{"type", "string"}, {"format", "date-time"}}; }

bool read(const json::value& from, ExactTime& target) { return read(from, static_cast<Time&>(target)); }
json::value write(const ExactTime& source) { return json::value(format_exact_time(source)); }
json::object schema(Of<ExactTime>) { return schema(Of<Time>{}); }

bool read(const json::value& from, Quantity& target) {
  return take(parse_quantity(from.is_string() ? json::text(from, "") : json::dump(from)), target);
}
json::value write(const Quantity& source) { return json::value(format_quantity(source)); }
json::object schema(Of<Quantity>) {
  json::array checks;
  checks.push_back({{"rule", "type(self) == int || self.matches('^[0-9]{1,15}([.][0-9]+)?([KMGTP]i|[kMGTP])?$')"},
                    {"message", "must be a size such as 512Mi or 8Gi: write 4GiB as 4Gi, and 4GB as 4G"}});
  return {{"x-kubernetes-int-or-string", true},
          {"maxLength", 32},
          {"minimum", 1},
          {"x-kubernetes-validations", std::move(checks)}};
}

bool read(const json::value& from, Opaque& target) {
  if (from.is_object()) target.text = from.get_object().empty() ? "" : json::canonical(from);
  return from.is_object();
}
json::value write(const Opaque& source) {
  Result<json::value> parsed = json::parse(source.text);
  return parsed ? *std::move(parsed) : json::object();
}
json::object schema(Of<Opaque>) { return {{"type", "object"}, {"x-kubernetes-preserve-unknown-fields", true}}; }

bool read(const json::value& from, Scalar& target) {
  if (from.is_int64()) return target.text = json::dump(from), true;
  if (from == json::value(false)) return target.text = "off", true;
  return read(from, target.text);
}
json::value write(const Scalar& source) { return json::value(source.text); }
json::object schema(Of<Scalar>) { return {{"x-kubernetes-preserve-unknown-fields", true}}; }

bool read(const json::value& from, Version& target) {
  const Version parsed = parse_version(json::text(from, ""));
  if (parsed.known()) target = parsed;
  return parsed.known();
}
json::value write(const Version& source) { return json::value(source.text()); }
json::object schema(Of<Version>) { return {{"type", "string"}, {"maxLength", 16}}; }

bool read(const json::value& from, VersionChoice& target) {
  const VersionChoice parsed = parse_choice(json::text(from, ""));
  if (parsed.known()) target = parsed;
  return parsed.known();
}
json::value write(const VersionChoice& source) { return json::value(source.text()); }
json::object schema(Of<VersionChoice>) { return schema(Of<Version>{}); }

bool read(const json::value& from, Code& target) {
  if (from.is_string()) target = parse_code(from.get_string());
  return from.is_string();
}
json::value write(const Code& source) { return json::value(name_of(source)); }
json::object schema(Of<Code>) { return schema(Of<std::string>{}); }

bool read(const json::value& from, StringSet& target) {
  for (const json::value& item : json::items(from, "")) target.insert(json::text(item, ""));
  return from.is_array();
}
json::value write(const StringSet& source) { return json::array(source.begin(), source.end()); }
json::object schema(Of<StringSet>) { return {{"type", "array"}, {"items", schema(Of<std::string>{})}}; }

json::object annotate(json::object schema, std::string description, const json::value& initial, const Rules& rules) {
  if (initial.is_primitive() && !initial.is_null() && !rules.required) {
    description += format(" Default: {}.", initial.is_string() ? json::text(initial, "") : json::dump(initial));
  }
  json::object annotated{{"description", description}};
  for (auto& entry : schema) annotated[entry.key()] = std::move(entry.value());
  if (rules.schema_default) annotated["default"] = initial;
  if (!rules.schema.empty()) {
    const json::value extra = *json::parse(rules.schema);
    for (const auto& entry : extra.as_object()) annotated[entry.key()] = entry.value();
  }
  for (const Check& check : rules.checks) {
    json::value& checks = annotated["x-kubernetes-validations"];
    if (checks.is_null()) checks.emplace_array();
    json::object entry{{"rule", check.rule}, {"message", check.message}};
    if (!check.field_path.empty()) entry["fieldPath"] = check.field_path;
    checks.get_array().push_back(std::move(entry));
  }
  return annotated;
}

}  // namespace quorate::api::plain
