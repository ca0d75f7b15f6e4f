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

Result<std::vector<json::value>> read_manifests(const std::string& file) {
  const auto text = read_file(file == "-" ? "/dev/stdin" : file);
  if (!text) return invalid_flag(text.error().message());
  auto documents = kube::parse_yaml_documents(*text);
  if (!documents) return invalid_flag(format("{}: {}", file, documents.error().cause));
  std::vector<json::value> clusters;
  for (const json::value& document : *documents) {
    const bool is_list = json::text(document, "/kind").ends_with("List");
    for (const json::value& object : is_list ? json::items(document, "/items") : json::array(1, document)) {
      if (json::text(object, "/kind") == "EtcdCluster") clusters.push_back(object);
    }
  }
  if (clusters.empty()) return invalid_flag(format("{} holds no EtcdCluster", file));
  const json::value definition = api::cluster_definition();
  for (const json::value& cluster : clusters) {
    const Status checked =
        check_fields(json::at(cluster, "/spec"),
                     json::at(definition, "/spec/versions/0/schema/openAPIV3Schema/properties/spec"), "spec");
    if (checked) continue;
    if (clusters.size() == 1) return checked.error();
    return invalid_flag(format("{}: {}", json::text(cluster, "/metadata/name"), checked.error().cause));
  }
  return clusters;
}

Result<json::value> read_manifest(const std::string& file) {
  const auto clusters = read_manifests(file);
  QUORATE_TRY(clusters);
  if (clusters->size() > 1)
    return invalid_flag(format("{} holds {} EtcdClusters, and not one", file, clusters->size()));
  return clusters->front();
}

}  // namespace quorate::cli
