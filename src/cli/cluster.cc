#include "cli/cluster.h"

#include <algorithm>
#include <span>
#include <thread>
#include <utility>

#include "api/names.h"
#include "cli/arguments.h"
#include "cli/console.h"
#include "cli/words.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/kube/backoff.h"
#include "lib/net/deadline.h"

namespace quorate::cli {
namespace {

using hosts::kClusters;
using hosts::kMembers;
using hosts::kTasks;

// Short, so that a line that died in silence is soon replaced.
constexpr Duration kWatchLength = 20s;
constexpr size_t kLongestNameStem = 57;

bool has_ended(const json::value& task) {
  const std::string state = json::text(task, "/status/state");
  return state == "Succeeded" || state == "Failed" || state == "Rejected";
}

// "recoverQuorum" gives "recover".
std::string_view first_word(std::string_view kind) {
  return {kind.begin(), std::ranges::find_if(kind, [](unsigned char letter) { return std::isupper(letter) != 0; })};
}

std::string names_in(std::span<const json::value> objects, std::string_view path) {
  std::vector<std::string> names;
  for (const json::value& object : objects) names.push_back(json::text(object, path));
  return names.empty() ? "none" : join(names);
}

Error no_such_cluster(const kube::Client& client, const kube::Ref& ref) {
  std::string cause = format("there is no EtcdCluster {} in the namespace {}", ref.name, ref.ns);
  const auto others = client.list(kClusters, {.ns = ref.ns});
  if (others.failed_with(Code::NotFound)) cause += ": Quorate's resources are not installed";
  if (others) cause += ", which has " + names_in(others->items, "/metadata/name");
  return {Code::NotFound, "", cause};
}

// Says each new message once.
class Narrator {
 public:
  void hear(const json::value& task) {
    if (!has_ended(task)) say(json::text(task, "/status/message"));
  }
  void say(const std::string& message) {
    if (!message.empty() && message != last_) meter_.say(last_ = message);
  }

 private:
  Meter meter_;
  std::string last_;
};

void tell_steps(const kube::Client& client, const kube::Ref& cluster, const std::stop_token& stop) {
  std::string told;
  while (net::sleep_for(500ms, stop)) {
    const auto object = client.with_stop(stop).get(kClusters, cluster);
    if (!object || !kube::condition_is_true(*object, "Progressing")) continue;
    const std::string step = json::text(kube::condition_of(*object, "Progressing"), "/message");
    if (std::exchange(told, step) != step) remark(step);
  }
}

}  // namespace

Parameters KubectlFlags::parameters() {
  return {{"-n,--namespace NAME", &ns, "The cluster's namespace; if omitted, the context's."},
          {"--context NAME", &context, "As for kubectl."},
          {"--kubeconfig FILE", &kubeconfig, "As for kubectl."}};
}

Parameters TaskFlags::parameters() {
  return Parameters{{"--no-wait", &no_wait, "Only create the EtcdTask."}} + kubectl.parameters() + output.parameters();
}

Result<kube::Client> KubectlFlags::connect(const std::stop_token& stop) const {
  auto config = kube::load_config(kubeconfig, context);
  QUORATE_TRY(config);
  const auto connected = kube::Client::connect(*std::move(config), {.user_agent = "quorate/" QUORATE_VERSION});
  QUORATE_TRY(connected);
  return connected->with_stop(stop);
}

std::vector<std::string> KubectlFlags::command(std::vector<std::string> words) const {
  words.insert(words.begin(), "kubectl");
  if (!context.empty()) words.push_back("--context=" + context);
  if (!kubeconfig.empty()) words.push_back("--kubeconfig=" + kubeconfig);
  return words;
}

std::string KubectlFlags::for_shell() const {
  return flag_for_shell("-n", ns) + flag_for_shell("--context", context) + flag_for_shell("--kubeconfig", kubeconfig);
}

Result<std::vector<json::value>> list_clusters(const KubectlFlags& flags, bool everywhere, const std::string& selector,
                                               const std::stop_token& stop) {
  const auto client = flags.connect(stop);
  QUORATE_TRY(client);
  const std::string ns = flags.ns.empty() ? client->default_namespace() : flags.ns;
  auto listed = client->list(kClusters, {.ns = everywhere ? "" : ns, .labels = selector});
  if (listed.failed_with(Code::NotFound)) return Error{Code::NotFound, "", "Quorate's resources are not installed"};
  QUORATE_TRY(listed);
  return std::move(listed->items);
}

Result<Cluster> Cluster::find(const KubectlFlags& flags, const std::string& name, const std::stop_token& stop) {
  if (name.empty() || is_store(name)) {
    return invalid_flag(format("'{}' is not the name of an EtcdCluster; its namespace goes after -n", name));
  }
  const auto connected = flags.connect(stop);
  QUORATE_TRY(connected);
  const kube::Client& client = *connected;
  const kube::Ref ref{flags.ns.empty() ? client.default_namespace() : flags.ns, name};
  auto object = client.get(kClusters, ref);
  if (object.failed_with(Code::NotFound)) return no_such_cluster(client, ref);
  QUORATE_TRY(object);
  return Cluster(client, *std::move(object), stop);
}

Result<std::vector<json::value>> Cluster::members() const {
  auto listed = client_.list(
      kMembers, {.ns = kube::namespace_of(object_), .labels = api::cluster_selector(kube::name_of(object_))});
  QUORATE_TRY(listed);
  std::ranges::sort(listed->items, {}, [](const json::value& it) { return json::integer(it, "/spec/ordinal"); });
  return std::move(listed->items);
}

Result<std::vector<json::value>> Cluster::pods() const {
  auto listed = client_.list(
      kube::kPods, {.ns = kube::namespace_of(object_), .labels = api::cluster_selector(kube::name_of(object_))});
  QUORATE_TRY(listed);
  std::erase_if(listed->items, [](const json::value& it) {
    return std::ranges::none_of(json::items(it, "/spec/containers"),
                                [](const json::value& one) { return json::text(one, "/name") == "etcd"; });
  });
  return std::move(listed->items);
}

// The API server asks for the right before it looks, so the Secret need not exist.
Status Cluster::check_right_to_secrets() const {
  const std::string ns = kube::namespace_of(object_);
  const auto answer = client_.get(kube::kSecrets, {ns, api::client_secret_name(kube::name_of(object_))});
  if (answer.failed_with(Code::Forbidden))
    return Error{Code::Forbidden, "",
                 format("reading the values of {} needs the right to get Secrets in {}", title(), ns)};
  return answer.failed_with(Code::NotFound) ? Status() : answer;
}

Status Cluster::check_members(const std::vector<std::string>& names) const {
  const json::array& members = json::items(object_, "/status/memberRefs");
  for (const std::string& name : names) {
    if (std::ranges::none_of(members, [&](const json::value& member) { return json::text(member, "/name") == name; })) {
      return Error{Code::NotFound, "",
                   format("{} has no member {}; it has {}", title(), name, names_in(members, "/name"))};
    }
  }
  return {};
}

Result<std::string> Cluster::backup_url() const {
  std::string url = json::text(object_, "/spec/backup/url");
  if (url.empty()) return Error{Code::NoBackup, "", format("{} is not backed up: it has no spec.backup", title())};
  return url;
}

Result<std::map<std::string, std::string>> Cluster::secret_at(std::string_view path) const {
  return secret(json::text(object_, path));
}

Result<std::map<std::string, std::string>> Cluster::secret(const std::string& name) const {
  if (name.empty()) return std::map<std::string, std::string>();
  const auto found = client_.get(kube::kSecrets, {kube::namespace_of(object_), name});
  QUORATE_TRY(found);
  return hosts::read_secret(*found);
}

Result<json::value> Cluster::create_task(std::string_view kind, json::object request) const {
  const std::string name = kube::name_of(object_);
  json::object spec{{"cluster", name}};
  spec[kind] = std::move(request);
  // The epoch of which the user was told, so that the task is rejected if another has begun since.
  if (kind.starts_with("restore") || kind == "recoverQuorum" || kind == "promote" || kind == "moveOut") {
    const int64_t epoch = json::integer(object_, "/status/epoch");
    if (epoch == 0) return Error{Code::TaskRejected, "", format("{} has never run: it has no status.epoch", title())};
    spec["epoch"] = epoch;
  }
  const std::string stem = format("{}-{}", name, first_word(kind)).substr(0, kLongestNameStem);
  json::object task;
  task["metadata"] = json::object{{"namespace", kube::namespace_of(object_)}, {"generateName", stem + "-"}};
  task["spec"] = std::move(spec);
  // CRDs of an earlier release would drop a field that they do not know.
  return client_.strict().create(kTasks, std::move(task));
}

Result<json::value> Cluster::follow(json::value task) const {
  const kube::Ref ref = kube::ref_of(task);
  Narrator narrator;
  // A task on the backup tells its own progress. Any other leaves that to its cluster.
  const auto has = [&](const char* kind) { return !json::at(task, std::string("/spec/") + kind).is_null(); };
  std::jthread steps;
  if (has("restart") || has("replaceMember") || has("defragment") || has("rotateCA")) {
    steps = std::jthread([this](const std::stop_token& stop) { tell_steps(client_, kube::ref_of(object_), stop); });
  }
  kube::Backoff backoff(200ms, 5s);
  while (!has_ended(task)) {
    const kube::WatchOptions options{.ns = ref.ns,
                                     .fields = "metadata.name=" + ref.name,
                                     .resource_version = kube::resource_version_of(task),
                                     .timeout = kWatchLength,
                                     .idle_timeout = 2 * kWatchLength};
    const Status watched = client_.watch(kTasks, options, [&](kube::WatchEvent event) {
      if (event.type == kube::WatchEvent::Type::Bookmark) return true;
      task = std::move(event.object);
      narrator.hear(task);
      backoff.reset();
      return !has_ended(task) && event.type != kube::WatchEvent::Type::Deleted;
    });
    if (has_ended(task)) break;
    // Whatever is wrong with watches, reading the task now and then still follows it.
    if (!net::sleep_for(watched ? 100ms : backoff.next(), stop_)) {
      return Error{Code::Cancelled, "",
                   format("interrupted, but the task goes on: see `kubectl get etcdtask {} -n {}`", ref.name, ref.ns)};
    }
    auto fresh = client_.get(kTasks, ref);
    if (fresh.failed_with(Code::NotFound)) {
      return Error{Code::TaskDeleted, "", format("etcdtask/{} was deleted before it had ended", ref.name)};
    }
    if (fresh.failed_with(Code::Forbidden) || fresh.failed_with(Code::Unauthorized)) return fresh;
    if (fresh) {
      task = *std::move(fresh);
      narrator.hear(task);
      const bool ignored = watched && json::at(task, "/status/message").is_null();
      if (ignored) narrator.say("The operator has not taken up the task yet. Is it running?");
    } else if (!stop_.stop_requested()) {
      narrator.say("The API server does not answer. The task goes on, and so does this wait.");
    }
  }
  return task;
}

Status Cluster::run_task(std::string_view kind, json::object request, const TaskFlags& flags) const {
  auto task = create_task(kind, std::move(request));
  QUORATE_TRY(task);
  const std::string name = "etcdtask/" + kube::name_of(*task);
  if (!flags.no_wait) {
    remark(name + " created");
    task = follow(*std::move(task));
    QUORATE_TRY(task);
  }
  if (!flags.output.is_text()) flags.output.print(*task);
  if (!flags.no_wait) QUORATE_TRY(outcome_of(*task));
  const std::string message = json::text(*task, "/status/message");
  if (flags.output.is_text()) print(flags.no_wait ? name : message.empty() ? name + " succeeded" : message);
  return {};
}

Status outcome_of(const json::value& task) {
  const std::string state = json::text(task, "/status/state");
  if (state == "Succeeded") return {};
  const Code reason = parse_code(json::text(task, "/status/reason"));
  const Code failure = reason == Code::NotFound || reason == Code::OutsideWindow ? reason : Code::TaskFailed;
  return Error{state == "Rejected" ? Code::TaskRejected : failure,
               format("etcdtask/{} {}", kube::name_of(task), state == "Failed" ? "failed" : "was rejected"),
               json::text(task, "/status/message")};
}

json::object store_reference(const std::string& url, const std::string& secret, const std::string& keys_secret) {
  json::object store{{"url", url}};
  if (!secret.empty()) store["secretRef"].emplace_object()["name"] = secret;
  if (!keys_secret.empty()) store["encryption"].emplace_object()["secretRef"].emplace_object()["name"] = keys_secret;
  return store;
}

}  // namespace quorate::cli
