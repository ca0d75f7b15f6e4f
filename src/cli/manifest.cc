#include "cli/manifest.h"

#include "api/codec.h"
#include "cli/arguments.h"
#include "cli/words.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

namespace quorate::cli {
namespace {

Status check_fields(const json::value& given, const json::value& schema, const std::string& path) {
  const json::array& items = json::items(given, "");
  for (size_t index = 0; index < items.size(); ++index) {
    QUORATE_TRY(check_fields(items[index], json::at(schema, "/items"), format("{}[{}]", path, index)));
  }
  const json::object* properties = json::at(schema, "/properties").if_object();
  if (properties == nullptr || !given.is_object()) return {};
  std::vector<std::string> names;
  for (const auto& property : *properties) names.emplace_back(property.key());
  for (const auto& entry : given.get_object()) {
    const std::string place = format("{}.{}", path, std::string_view(entry.key()));
    const json::value* known = properties->if_contains(entry.key());
    if (known == nullptr)
      return invalid_flag(format("an EtcdCluster has no field {}{}", place, did_you_mean(entry.key(), names)));
    QUORATE_TRY(check_fields(entry.value(), *known, place));
  }
  return {};
}

}  // namespace

Result<json::value> read_manifest(const std::string& file) {
  const auto text = read_file(file == "-" ? "/dev/stdin" : file);
  if (!text) return invalid_flag(text.error().message());
  auto documents = kube::parse_yaml_documents(*text);
  if (!documents) return invalid_flag(format("{}: {}", file, documents.error().cause));
  std::erase_if(*documents, [](const json::value& it) { return json::text(it, "/kind") != "EtcdCluster"; });
  if (documents->size() != 1) {
    return invalid_flag(format("{} holds {} EtcdClusters, and not one", file, documents->size()));
  }
  const json::value definition = api::cluster_definition();
  QUORATE_TRY(check_fields(json::at(documents->front(), "/spec"),
                           json::at(definition, "/spec/versions/0/schema/openAPIV3Schema/properties/spec"), "spec"));
  return documents->front();
}

}  // namespace quorate::cli
