#include "lib/kube/config.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "lib/base/base64.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"
#include "lib/net/proxy.h"
#include "lib/net/url.h"

namespace quorate::kube {
namespace {

namespace fs = std::filesystem;

Error invalid(std::string cause) {
  return {Code::InvalidConfig, "load the Kubernetes configuration", std::move(cause)};
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string environment_in_either_case(const char* name) {
  const std::string value = environment(name);
  return value.empty() ? environment(net::lower_case(name).c_str()) : value;
}

// As in kubectl, loopback is exempt whatever NO_PROXY says.
std::string proxy_in_environment(const net::Url& server) {
  const std::string exempt = "localhost,127.0.0.0/8,::1," + environment_in_either_case("NO_PROXY");
  if (net::is_exempt_from_proxy(server.host, server.port, exempt)) return "";
  return environment_in_either_case(server.tls ? "HTTPS_PROXY" : "HTTP_PROXY");
}

// A named cluster, user or context.
struct Section {
  json::value fields;
  fs::path file;
  std::string title;

  [[nodiscard]] std::string text(const std::string& field) const { return json::text(fields, "/" + field); }
  [[nodiscard]] std::string beside_file(const std::string& path) const {
    return path.empty() ? path : (file.parent_path() / path).lexically_normal().string();
  }
  [[nodiscard]] Error problem(std::string_view cause) const {
    return invalid(format("{} in {}: {}", title, file.string(), cause));
  }

  // From FIELD-data, or else from the file that FIELD names.
  [[nodiscard]] Result<std::string> pem(const std::string& field) const {
    if (const std::string data = text(field + "-data"); !data.empty()) {
      auto decoded = base64_decode(data);
      return decoded ? std::move(decoded) : problem(field + "-data is not base64");
    }
    if (text(field).empty()) return std::string();
    auto content = read_file(beside_file(text(field)));
    return content ? std::move(content) : problem(field + ": " + content.error().message());
  }
};

class MergedFiles {
 public:
  Status add(const std::string& path) {
    const auto text = read_file(path);
    if (text.failed_with(Code::NotFound)) return {};
    if (!text) return invalid(text.error().message());
    auto document = parse_yaml(*text);
    if (!document) return invalid(format("{}: {}", path, document.error().cause));
    if (!document->is_object() && !document->is_null()) return invalid(path + " is not a kubeconfig");
    files_.emplace_back(fs::absolute(path), std::move(*document));
    return {};
  }

  [[nodiscard]] bool empty() const { return files_.empty(); }

  [[nodiscard]] std::string current_context() const {
    for (const auto& [path, document] : files_) {
      if (std::string name = json::text(document, "/current-context"); !name.empty()) return name;
    }
    return "";
  }

  [[nodiscard]] Result<Section> find(const std::string& kind, const std::string& name) const {
    std::vector<std::string> known;
    for (const auto& [path, document] : files_) {
      for (const json::value& entry : json::items(document, format("/{}s", kind))) {
        known.push_back(json::text(entry, "/name"));
        if (known.back() == name) return Section{json::at(entry, "/" + kind), path, format("{} '{}'", kind, name)};
      }
    }
    return invalid(
        format("the kubeconfig has no {} '{}'; it has {}", kind, name, known.empty() ? "none" : join(known)));
  }

 private:
  std::vector<std::pair<fs::path, json::value>> files_;
};

Status read_cluster(const Section& cluster, Config& config) {
  config.server = cluster.text("server");
  if (config.server.empty()) return cluster.problem("it has no server");
  if (config.server.find("://") == std::string::npos) config.server.insert(0, "https://");
  const auto url = net::parse_url(config.server);
  if (!url) return cluster.problem("server: " + url.error().cause);
  const bool names_proxy = !cluster.text("proxy-url").empty();
  config.proxy = names_proxy ? cluster.text("proxy-url") : proxy_in_environment(*url);
  if (const auto proxy = net::parse_proxy(config.proxy); !proxy && !config.proxy.empty()) {
    return cluster.problem(
        format("{}: {}", names_proxy ? "proxy-url" : "the environment's proxy", proxy.error().cause));
  }

  auto ca = cluster.pem("certificate-authority");
  QUORATE_TRY(ca);
  config.tls.ca = std::move(*ca);
  config.tls.server_name = cluster.text("tls-server-name");
  config.tls.insecure = json::flag(cluster.fields, "/insecure-skip-tls-verify");
  if (config.tls.insecure && !config.tls.ca.empty()) {
    return cluster.problem("it has both a certificate-authority and insecure-skip-tls-verify");
  }
  return {};
}

json::value describe_cluster(const Section& cluster, const Config& config) {
  json::object description{{"server", config.server}};
  if (!config.tls.ca.empty()) description["certificate-authority-data"] = base64_encode(config.tls.ca);
  if (!config.tls.server_name.empty()) description["tls-server-name"] = config.tls.server_name;
  if (!config.proxy.empty()) description["proxy-url"] = config.proxy;
  if (config.tls.insecure) description["insecure-skip-tls-verify"] = true;
  for (const json::value& extension : json::items(cluster.fields, "/extensions")) {
    if (json::text(extension, "/name") != "client.authentication.k8s.io/exec") continue;
    description["config"] = json::at(extension, "/extension");
  }
  return description;
}

Result<ExecPlugin> read_plugin(const Section& user) {
  ExecPlugin plugin{.api_version = user.text("exec/apiVersion"),
                    .command = user.text("exec/command"),
                    .install_hint = user.text("exec/installHint"),
                    .may_use_terminal = user.text("exec/interactiveMode") != "Never"};
  if (plugin.command.empty() || plugin.api_version.empty())
    return user.problem("exec needs a command and an apiVersion");
  // A bare name is looked for on the PATH.
  if (plugin.command.find('/') != std::string::npos) plugin.command = user.beside_file(plugin.command);
  for (const json::value& argument : json::items(user.fields, "/exec/args")) {
    if (!argument.is_string()) return user.problem("exec.args must be strings; quote numbers and booleans");
    plugin.args.emplace_back(argument.get_string());
  }
  for (const json::value& variable : json::items(user.fields, "/exec/env")) {
    plugin.env[json::text(variable, "/name")] = json::text(variable, "/value");
  }
  return plugin;
}

Status read_user(const Section& user, Config& config) {
  // Ignoring one of these would act as somebody else than the file says.
  for (const char* field : {"auth-provider", "username", "as", "as-uid", "as-groups"}) {
    const json::value& setting = json::at(user.fields, format("/{}", field));
    if (!setting.is_null() && setting != "") return user.problem(format("'{}' is not supported", field));
  }
  auto certificate = user.pem("client-certificate");
  QUORATE_TRY(certificate);
  auto key = user.pem("client-key");
  QUORATE_TRY(key);
  if (certificate->empty() != key->empty()) return user.problem("client-certificate and client-key go together");
  config.tls.certificate = std::move(*certificate);
  config.tls.key = std::move(*key);
  config.token = user.text("token");
  config.token_file = user.beside_file(user.text("tokenFile"));

  if (json::at(user.fields, "/exec").is_null()) return {};
  auto plugin = read_plugin(user);
  QUORATE_TRY(plugin);
  config.exec = std::move(*plugin);
  return {};
}

std::vector<std::string> default_paths() {
  std::vector<std::string> paths;
  std::istringstream list(environment("KUBECONFIG"));
  for (std::string path; std::getline(list, path, ':');) {
    if (!path.empty()) paths.push_back(path);
  }
  if (paths.empty()) paths.push_back(environment("HOME") + "/.kube/config");
  return paths;
}

}  // namespace

Result<Config> load_kubeconfig(const std::vector<std::string>& paths, const std::string& context) {
  MergedFiles files;
  for (const std::string& path : paths) QUORATE_TRY(files.add(path));
  if (files.empty()) return invalid(format("there is no kubeconfig at {}", join(paths, " or ")));
  const std::string name = context.empty() ? files.current_context() : context;
  if (name.empty()) return invalid("the kubeconfig has no current-context, and no context was named");

  const auto chosen = files.find("context", name);
  QUORATE_TRY(chosen);
  Config config;
  if (!chosen->text("namespace").empty()) config.default_namespace = chosen->text("namespace");

  const auto cluster = files.find("cluster", chosen->text("cluster"));
  QUORATE_TRY(cluster);
  QUORATE_TRY(read_cluster(*cluster, config));
  // As in kubectl, credentials never travel in the clear.
  if (chosen->text("user").empty() || !config.server.starts_with("https://")) return config;

  const auto user = files.find("user", chosen->text("user"));
  QUORATE_TRY(user);
  QUORATE_TRY(read_user(*user, config));
  if (json::flag(user->fields, "/exec/provideClusterInfo")) config.exec->cluster = describe_cluster(*cluster, config);
  return config;
}

Result<Config> in_cluster_config(const std::string& account_folder) {
  const std::string host = environment("KUBERNETES_SERVICE_HOST");
  const std::string port_text = environment("KUBERNETES_SERVICE_PORT");
  uint16_t port = 0;
  std::from_chars(port_text.data(), port_text.data() + port_text.size(), port);
  if (host.empty() || port == 0) return invalid("KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT are not set");

  auto ca = read_file(account_folder + "/ca.crt");
  if (!ca) return invalid(ca.error().message() + "; is the Pod's service account token mounted?");
  Config config{.server = "https://" + net::host_and_port(host, port),
                .tls = {.ca = std::move(*ca)},
                .token_file = account_folder + "/token"};
  if (const auto name = read_file(account_folder + "/namespace")) std::istringstream(*name) >> config.default_namespace;
  return config;
}

Result<Config> load_config(const std::string& kubeconfig, const std::string& context) {
  if (!kubeconfig.empty()) return load_kubeconfig({kubeconfig}, context);
  const std::vector<std::string> paths = default_paths();
  const bool has_file = std::ranges::any_of(paths, [](const std::string& path) {
    std::error_code ignored;
    return fs::exists(path, ignored);
  });
  const bool is_in_pod = !environment("KUBERNETES_SERVICE_HOST").empty();
  return !has_file && context.empty() && is_in_pod ? in_cluster_config() : load_kubeconfig(paths, context);
}

}  // namespace quorate::kube
