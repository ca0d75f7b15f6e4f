#include "api/definition.h"

#include <algorithm>

#include "api/names.h"

namespace quorate::api {
namespace {

json::array render_columns(std::vector<Column> columns) {
  columns.push_back({"Age", "date", ".metadata.creationTimestamp"});
  json::array rendered;
  for (const Column& column : columns) {
    json::object entry{{"name", column.name}, {"type", column.type}, {"jsonPath", column.path}};
    if (column.wide) entry["priority"] = 1;
    rendered.push_back(std::move(entry));
  }
  return rendered;
}

json::object render_schema(const Definition& definition) {
  json::object properties;
  properties["apiVersion"] = plain::schema(Of<std::string>{});
  properties["kind"] = plain::schema(Of<std::string>{});
  properties["metadata"] = json::object{{"type", "object"}};
  properties["spec"] = definition.spec;
  properties["status"] = definition.status;
  json::object schema{{"description", definition.description}, {"type", "object"}, {"properties", properties}};
  if (definition.spec_required) schema["required"] = json::array{"spec"};
  if (!definition.checks.empty()) schema["x-kubernetes-validations"] = definition.checks;
  return schema;
}

}  // namespace

json::object render_definition(const Definition& definition) {
  std::string singular = definition.kind;
  std::ranges::transform(singular, singular.begin(), [](unsigned char letter) { return std::tolower(letter); });

  json::object subresources{{"status", json::object()}};
  if (!definition.scale.empty()) subresources["scale"] = definition.scale;
  json::array versions;
  versions.push_back({{"name", "v1"},
                      {"served", true},
                      {"storage", true},
                      {"subresources", subresources},
                      {"additionalPrinterColumns", render_columns(definition.columns)},
                      {"schema", json::object{{"openAPIV3Schema", render_schema(definition)}}}});
  const json::object names{{"kind", definition.kind},
                           {"listKind", definition.kind + "List"},
                           {"plural", singular + "s"},
                           {"singular", singular},
                           {"shortNames", json::array{definition.short_name}},
                           {"categories", json::array{"quorate"}}};
  return {{"apiVersion", "apiextensions.k8s.io/v1"},
          {"kind", "CustomResourceDefinition"},
          {"metadata", json::object{{"name", singular + "s." + std::string(kGroup)}}},
          {"spec", {{"group", kGroup}, {"names", names}, {"scope", "Namespaced"}, {"versions", versions}}}};
}

Metadata read_metadata(const json::value& object) {
  return {.name = json::text(object, "/metadata/name"),
          .namespace_name = json::text(object, "/metadata/namespace"),
          .uid = json::text(object, "/metadata/uid"),
          .resource_version = json::text(object, "/metadata/resourceVersion"),
          .generation = json::integer(object, "/metadata/generation"),
          .deleting = !json::at(object, "/metadata/deletionTimestamp").is_null()};
}

}  // namespace quorate::api
