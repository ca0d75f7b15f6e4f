#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/base/json.h"
#include "lib/base/result.h"
#include "lib/net/http_client.h"

namespace quorate::kube {

// A program that prints an ExecCredential.
struct ExecPlugin {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::map<std::string, std::string> env;
  std::string install_hint;
  bool may_use_terminal = false;
  json::value cluster;  // given to the plugin, unless null
};

// Where the API server is, and who calls it. Failures are InvalidConfig.
struct Config {
  std::string server;
  net::ClientTls tls;
  std::string token;
  std::string token_file;  // wins over `token`
  std::optional<ExecPlugin> exec;
  std::string default_namespace = "default";
  std::string proxy;  // empty for none
};

// As kubectl does: the file `kubeconfig` if given, else $KUBECONFIG, else ~/.kube/config, else the Pod's own account.
Result<Config> load_config(const std::string& kubeconfig = "", const std::string& context = "");

// The first file to define a name wins, and missing files are skipped. An empty `context` is the current one.
Result<Config> load_kubeconfig(const std::vector<std::string>& paths, const std::string& context = "");
Result<Config> in_cluster_config(const std::string& account_folder = "/var/run/secrets/kubernetes.io/serviceaccount");

}  // namespace quorate::kube
