#pragma once

#include <stop_token>
#include <string>

#include "api/backup.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "lib/kube/client.h"

namespace quorate::cli {

struct KubectlFlags {
  std::string ns;
  std::string context;
  std::string kubeconfig;

  Parameters parameters();
  [[nodiscard]] Result<kube::Client> connect(const std::stop_token& stop) const;
  // kubectl with these words, for the same Kubernetes.
  [[nodiscard]] std::vector<std::string> command(std::vector<std::string> words) const;
  // As they were given, each after a space, for a command line that is suggested.
  [[nodiscard]] std::string for_shell() const;
};

// What each command takes that makes an EtcdTask.
struct TaskFlags {
  KubectlFlags kubectl;
  Output output;
  bool no_wait = false;

  Parameters parameters();
};

inline Parameter cluster_parameter(std::string& name) { return {"NAME", &name, "The EtcdCluster.", true}; }
inline Parameter yes_parameter(bool& yes) { return {"-y,--yes", &yes, "Go ahead without asking."}; }
inline Parameter assume_dead_parameter(std::string& members) {
  return {"--assume-dead M,..", &members, "Silent members that you have made sure will never serve again."};
}

// One EtcdCluster as it was when the command began, and the way to its API server.
class Cluster {
 public:
  static Result<Cluster> find(const KubectlFlags& flags, const std::string& name, const std::stop_token& stop);

  // As namespace/name.
  [[nodiscard]] std::string title() const { return kube::ref_of(object_).key(); }
  [[nodiscard]] const json::value& object() const { return object_; }
  [[nodiscard]] const kube::Client& client() const { return client_; }
  // Its EtcdMembers, as they are now.
  [[nodiscard]] Result<std::vector<json::value>> members() const;
  // Those that run its members, or mirror their static pods.
  [[nodiscard]] Result<std::vector<json::value>> pods() const;
  // Fails with Forbidden.
  Status check_right_to_secrets() const;
  // Fails with NotFound, and says which members there are.
  Status check_members(const std::vector<std::string>& names) const;
  // Fails with NoBackup.
  [[nodiscard]] Result<std::string> backup_url() const;
  // None for an empty name.
  [[nodiscard]] Result<std::map<std::string, std::string>> secret(const std::string& name) const;
  // The entries of the Secret that is named at this place in the cluster, if one is.
  [[nodiscard]] Result<std::map<std::string, std::string>> secret_at(std::string_view path) const;

  // Makes the task whose spec has `request` under `kind`, and returns it.
  Result<json::value> create_task(std::string_view kind, json::object request) const;
  // Shows how the task goes, and returns it once it has ended, in whatever way.
  Result<json::value> follow(json::value task) const;
  // Both, as the flags say; then prints what came of it. Fails with TaskFailed or TaskRejected.
  Status run_task(std::string_view kind, json::object request, const TaskFlags& flags) const;

 private:
  Cluster(kube::Client client, json::value object, std::stop_token stop)
      : client_(std::move(client)), object_(std::move(object)), stop_(std::move(stop)) {}

  kube::Client client_;
  json::value object_;
  std::stop_token stop_;
};

// Those of the flags' namespace, or of all.
Result<std::vector<json::value>> list_clusters(const KubectlFlags& flags, bool everywhere, const std::string& selector,
                                               const std::stop_token& stop);

// Of a task that has ended. It fails with NotFound or OutsideWindow if that is its reason.
Status outcome_of(const json::value& task);

// {url, secretRef, encryption}, without what is empty.
json::object store_reference(const std::string& url, const std::string& secret, const std::string& keys_secret);

}  // namespace quorate::cli
