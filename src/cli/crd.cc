#include <cstdio>
#include <cstring>
#include <memory>

#include "api/codec.h"
#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

namespace quorate::cli {
namespace {

constexpr const char* kReleaseLabel = "app.kubernetes.io/version";

struct CrdArguments {
  std::string plural;
  bool apply = false;
  KubectlFlags kubectl;
};

std::vector<json::value> definitions() {
  std::vector<json::value> all{api::cluster_definition(), api::member_definition(), api::task_definition(),
                               api::user_definition()};
  for (json::value& it : all) it.at("metadata").as_object()["labels"] = json::object{{kReleaseLabel, QUORATE_VERSION}};
  return all;
}

Status print_definition(const std::string& plural) {
  std::vector<std::string> known;
  for (const json::value& definition : definitions()) {
    known.push_back(json::text(definition, "/spec/names/plural"));
    if (known.back() != plural) continue;
    std::printf("# Generated from src/api by `make crds`.\n%s", kube::to_yaml(definition).c_str());
    return {};
  }
  return Error{Code::UnknownResource, "", format("there is no resource '{}': choose one of {}", plural, join(known))};
}

Status apply_definitions(const KubectlFlags& flags) {
  const auto client = flags.connect({});
  QUORATE_TRY(client);
  for (const json::value& definition : definitions()) {
    const auto present = client->get(kube::kDefinitions, kube::ref_of(definition));
    if (!present.failed_with(Code::NotFound)) QUORATE_TRY(present);
    // Another installation may be ahead, and the API server would drop the fields that this release lacks.
    const std::string release = present ? kube::label_of(*present, kReleaseLabel) : "";
    if (strverscmp(release.c_str(), QUORATE_VERSION) > 0) {
      print(format("{} stays, since it is of the later release {}", kube::name_of(definition), release));
      continue;
    }
    QUORATE_TRY(client->apply(kube::kDefinitions, definition, {.field_manager = hosts::kFieldManager}));
    print(kube::name_of(definition) + " is applied");
  }
  return {};
}

}  // namespace

Command crd_command() {
  const auto arguments = std::make_shared<CrdArguments>();
  return {"crd", "Print a CustomResourceDefinition, or apply all.",
          Parameters{{"resource", &arguments->plural, "etcdclusters, etcdmembers, etcdtasks or etcdusers."},
                     {"--apply", &arguments->apply, "Apply all of them, unless a later release's are installed."}} +
              arguments->kubectl.parameters(),
          [arguments] {
            return arguments->apply ? apply_definitions(arguments->kubectl) : print_definition(arguments->plural);
          }};
}

}  // namespace quorate::cli
