#include <cstdio>
#include <memory>

#include "api/codec.h"
#include "cli/commands.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

namespace quorate::cli {
namespace {

Status print_definition(const std::string& plural) {
  std::vector<std::string> known;
  for (const json::value definition :
       {api::cluster_definition(), api::member_definition(), api::task_definition(), api::user_definition()}) {
    known.push_back(json::text(definition, "/spec/names/plural"));
    if (known.back() != plural) continue;
    std::printf("# Generated from src/api by `make crds`.\n%s", kube::to_yaml(definition).c_str());
    return {};
  }
  return Error{Code::UnknownResource, "", format("there is no resource {}: choose one of {}", plural, join(known))};
}

}  // namespace

Command crd_command() {
  const auto plural = std::make_shared<std::string>();
  return {"crd",
          "Print a CustomResourceDefinition.",
          {{"resource", plural.get(), "etcdclusters, etcdmembers, etcdtasks or etcdusers.", true}},
          [plural] { return print_definition(*plural); }};
}

}  // namespace quorate::cli
