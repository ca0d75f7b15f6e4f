#include <memory>

#include "api/codec.h"
#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/manifest.h"
#include "cli/retention_preview.h"
#include "hosts/nodes/observe.h"
#include "hosts/template_check.h"
#include "lib/base/format.h"
#include "plan/preview/forecast.h"

namespace quorate::cli {
namespace {

constexpr kube::Resource kStorageClasses{"storage.k8s.io", "v1", "storageclasses", "StorageClass", false};

struct PlanArguments {
  std::string file;
  KubectlFlags kubectl;
  Output output;
};

// As the API server would store it, with its defaults. This is also where its refusals come from.
Result<json::value> try_out(const kube::Client& client, json::value manifest, const json::value& present) {
  if (present.is_null()) return client.dry_run().create(hosts::kClusters, std::move(manifest));
  const json::value& spec = json::at(manifest, "/spec");
  json::array changes;
  changes.emplace_back(
      json::object{{"op", "replace"}, {"path", "/spec"}, {"value", spec.is_null() ? json::object{} : spec}});
  return client.dry_run().patch(hosts::kClusters, kube::ref_of(present), kube::PatchType::Json, changes);
}

Status add_members(const kube::Client& client, plan::Observation& objects) {
  const std::string& ns = objects.metadata.namespace_name;
  for (const api::MemberRef& reference : objects.status.member_refs) {
    const auto object = client.get(hosts::kMembers, {ns, reference.name});
    if (object.failed_with(Code::NotFound)) continue;
    QUORATE_TRY(object);
    const api::EtcdMember member = api::read_member(*object);
    plan::Volume& volume =
        objects.members.emplace_back(plan::Member{reference.name, member.spec, member.status}).host.volume;
    if (member.spec.claim.empty()) continue;
    const auto claim = client.get(kube::kClaims, {ns, member.spec.claim});
    volume.size = objects.spec.hosts.pods.storage.size;
    volume.class_name =
        claim ? json::text(*claim, "/spec/storageClassName") : member.spec.storage.class_name.value_or("");
    const auto storage_class = client.get(kStorageClasses, {"", volume.class_name});
    volume.cannot_grow =
        storage_class && !volume.class_name.empty() && !json::flag(*storage_class, "/allowVolumeExpansion");
  }
  return {};
}

Status add_nodes(const kube::Client& client, const api::NodesHost& host, plan::Observation& objects) {
  const auto nodes = client.list(kube::kNodes, {.labels = host.selector_text()});
  QUORATE_TRY(nodes);
  for (const json::value& node : nodes->items) {
    objects.nodes.emplace_back(hosts::nodes::observe_node(node, nullptr, nullptr, "")).matches = true;
  }
  return {};
}

// What may not be read is taken to be there.
std::vector<plan::Problem> missing_objects(const kube::Client& client, const api::EtcdCluster& cluster,
                                           const api::ClusterSpec& spec) {
  std::set<std::string> secrets;
  const auto add_store = [&](const api::StoreRef& store) {
    for (const std::string& name : store.secret_names()) secrets.insert(name);
  };
  std::vector refs{spec.tls.client.ca_secret_ref, spec.tls.client.secret_ref, spec.tls.peer.ca_secret_ref,
                   spec.tls.peer.secret_ref, spec.auth.root_password_secret_ref};
  if (spec.backup) add_store(*spec.backup);
  if (const api::Bootstrap& bootstrap = spec.bootstrap; !cluster.status.bootstrapped) {
    if (bootstrap.from_backup) add_store(*bootstrap.from_backup);
    if (bootstrap.join) refs.insert(refs.end(), {bootstrap.join->tls_secret_ref, bootstrap.join->auth_secret_ref});
  }
  for (const std::optional<api::SecretRef>& ref : refs) {
    if (ref) secrets.insert(ref->name);
  }
  std::vector<plan::Problem> problems;
  for (const std::string& name : secrets) {
    if (!client.get(kube::kSecrets, {cluster.metadata.namespace_name, name}).failed_with(Code::NotFound)) continue;
    problems.push_back({"SecretUnusable", format("the Secret {} does not exist: create it", name)});
  }
  const std::string name = spec.hosts.pods.storage.class_name.value_or("");
  if (!name.empty() && client.get(kStorageClasses, {"", name}).failed_with(Code::NotFound)) {
    problems.push_back({"StorageClassMissing",
                        format("the StorageClass {} does not exist, so only volumes made by hand can be bound", name)});
  }
  return problems;
}

Result<plan::Forecast> foresee(const kube::Client& client, const json::value& present, const json::value& wanted) {
  std::vector<std::string> invalid;
  const api::ClusterSpec next = api::read_cluster(wanted, invalid).spec;
  if (!invalid.empty()) return invalid_flag(format("cannot read {}", join(invalid)));
  const api::EtcdCluster cluster = api::read_cluster(present.is_null() ? wanted : present, invalid);
  plan::Observation objects{.metadata = cluster.metadata,
                            .spec = api::with_issued_secrets(cluster.spec, cluster.metadata.name),
                            .status = cluster.status};
  objects.defaults = {.version = api::kDefaultVersion, .agent_image = cluster.status.agent_image};
  QUORATE_TRY(add_members(client, objects));
  if (next.hosts.nodes) QUORATE_TRY(add_nodes(client, *next.hosts.nodes, objects));
  if (cluster.status.condition("ControlPlaneUpToDate") != nullptr) {
    objects.capi_cluster.control_plane = plan::ControlPlane{.name = "the control plane"};
  }
  auto unknown = hosts::find_unknown_fields(client, cluster.metadata, next);
  QUORATE_TRY(unknown);
  plan::Forecast forecast =
      plan::forecast(std::move(objects), api::with_issued_secrets(next, cluster.metadata.name), wall_clock(), *unknown);
  for (plan::Problem& problem : missing_objects(client, cluster, next)) forecast.problems.push_back(std::move(problem));
  return forecast;
}

void print_list(const char* title, const std::vector<std::string>& lines) {
  if (!lines.empty()) print_prose(format("\n{}:\n  - {}", title, join(lines, "\n  - ")), 4);
}

struct Preview {
  kube::Ref cluster;
  plan::Forecast forecast;

  [[nodiscard]] std::vector<std::string> problems() const {
    std::vector<std::string> lines;
    lines.reserve(forecast.problems.size());
    for (const plan::Problem& problem : forecast.problems) lines.push_back(problem.reason + ": " + problem.message);
    return lines;
  }
  [[nodiscard]] std::vector<std::string> route() const {
    std::vector<std::string> releases;
    releases.reserve(forecast.route.size());
    for (const api::Version release : forecast.route) releases.push_back(release.text());
    return releases;
  }

  [[nodiscard]] json::value document() const {
    const auto listed = [](const std::vector<std::string>& lines) { return json::array(lines.begin(), lines.end()); };
    return json::object{{"name", cluster.name},
                        {"namespace", cluster.ns},
                        {"route", listed(route())},
                        {"steps", listed(forecast.steps)},
                        {"restarts", listed(forecast.restarts)},
                        {"risks", listed(forecast.risks)},
                        {"wait", forecast.wait},
                        {"problems", listed(problems())}};
  }

  void show() const {
    if (!forecast.route.empty()) print(format("Route: {}\n", join(route(), " -> ")));
    if (forecast.steps.empty()) print("No member is added, changed or removed.");
    for (size_t index = 0; index < forecast.steps.size(); ++index)
      print_prose(format("{:>3}. {}", index + 1, forecast.steps[index]), 5);
    if (!forecast.wait.empty()) print_prose("\nThen it waits: " + forecast.wait);
    print("\nRestarts of etcd: " + (forecast.restarts.empty() ? "none" : join(forecast.restarts)));
    print_list("Risks", forecast.risks);
    print_list("It would be Degraded", problems());
  }
};

Result<Preview> preview(const kube::Client& client, json::value manifest, const KubectlFlags& kubectl) {
  const std::string& given_namespace = kubectl.ns;
  kube::Ref ref = kube::ref_of(manifest);
  if (ref.name.empty()) return invalid_flag("the EtcdCluster has no metadata.name");
  if (!ref.ns.empty() && !given_namespace.empty() && ref.ns != given_namespace) {
    return invalid_flag(format("the manifest is for the namespace {}, and -n says {}", ref.ns, given_namespace));
  }
  if (ref.ns.empty()) ref.ns = given_namespace.empty() ? client.default_namespace() : given_namespace;
  manifest.at("metadata").as_object()["namespace"] = ref.ns;

  auto present = client.get(hosts::kClusters, ref);
  if (present.failed_with(Code::NotFound)) present = json::value();
  QUORATE_TRY(present);
  const auto wanted = try_out(client, std::move(manifest), *present);
  QUORATE_TRY(wanted);
  const json::value& ready = kube::condition_of(*present, "Ready");
  if (present->is_null()) {
    remark(format("There is no {} yet. This takes it that nothing is retained of it, and that its store is empty.",
                  ref.key()));
  } else if (json::text(ready, "/status") != "True" && json::text(ready, "/reason") != "Hibernated") {
    remark(format("{} is not Ready. These steps are from when it is.", ref.key()));
  }
  auto forecast = foresee(client, *present, *wanted);
  QUORATE_TRY(forecast);
  std::vector<std::string> invalid;
  const auto before = api::read_cluster(*present, invalid).spec.backup;
  const auto after = api::read_cluster(*wanted, invalid).spec.backup;
  if (std::string loss = before && after ? foresee_deletions(ref, kubectl, *before, *after) : ""; !loss.empty())
    forecast->risks.push_back(std::move(loss));
  return Preview{ref, *std::move(forecast)};
}

Status plan_change(const PlanArguments& arguments) {
  QUORATE_TRY(arguments.output.check());
  const auto manifests = read_manifests(arguments.file);
  QUORATE_TRY(manifests);
  const auto client = arguments.kubectl.connect({});
  QUORATE_TRY(client);
  const bool has_several = manifests->size() > 1;
  json::array documents;
  bool would_degrade = false;
  for (const json::value& manifest : *manifests) {
    const auto found = preview(*client, manifest, arguments.kubectl);
    QUORATE_TRY(found);
    would_degrade = would_degrade || !found->forecast.problems.empty();
    documents.push_back(found->document());
    if (!arguments.output.is_text()) continue;
    if (has_several) print(format("{}== {} ==", documents.size() > 1 ? "\n" : "", found->cluster.key()));
    found->show();
  }
  if (!arguments.output.is_text())
    arguments.output.print(has_several ? json::object{{"items", documents}} : documents.front());
  return would_degrade ? Error{Code::WouldDegrade, "", ""} : Status();
}

}  // namespace

Command plan_command() {
  const auto arguments = std::make_shared<PlanArguments>();
  return {"plan",
          "Show the steps, restarts and risks that applying a manifest would cause. It changes nothing.",
          Parameters{{"-f,--filename FILE", &arguments->file, "One or more EtcdClusters; - is standard input.", true}} +
              arguments->kubectl.parameters() + arguments->output.parameters(),
          [arguments] { return plan_change(*arguments); },
          {"quorate plan -f demo.yaml", "kubectl kustomize prod | quorate plan -f - -o json"}};
}

}  // namespace quorate::cli
