#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "api/names.h"
#include "cli/child.h"
#include "cli/member_access.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/trimmed.h"

namespace quorate::cli {
namespace {

struct EtcdctlArguments {
  std::string name;
  std::vector<std::string> words;
  std::string member;
  std::string secret;
  bool direct = false;
  KubectlFlags kubectl;
};

Result<std::string> endpoints_for(const EtcdctlArguments& arguments, const Cluster& cluster, bool tls, Tunnel& tunnel) {
  const auto members = cluster.members();
  QUORATE_TRY(members);
  const std::string scheme = tls ? "https://" : "http://";
  std::vector<std::string> urls;
  for (const json::value& member : *members) {
    const bool is_wanted = arguments.member.empty() ? json::text(member, "/status/state") == "Serving"
                                                    : kube::name_of(member) == arguments.member;
    if (!is_wanted) continue;
    const auto address = reach(member, api::kClientPort, arguments.direct, arguments.kubectl, tunnel);
    QUORATE_TRY(address);
    if (needs_tunnel(member, arguments.direct)) return scheme + *address;
    urls.push_back(scheme + *address);
  }
  if (!urls.empty()) return join(urls, ",");
  return Error{Code::NotFound, "", format("no member of {} serves: name one with --member", cluster.title())};
}

// It stays in the terminal's process group, so that it can ask for a password and be interrupted. Other users can read
// its arguments, and not its environment.
Status run_to_end(std::vector<std::string> command, std::vector<std::string> variables) {
  for (char** variable = environ; *variable != nullptr; ++variable) variables.emplace_back(*variable);
  const std::vector<char*> words = pointers_to(command);
  pid_t child = 0;
  if (posix_spawnp(&child, words.front(), nullptr, nullptr, words.data(), pointers_to(variables).data()) != 0) {
    return Error{Code::NotFound, "", "there is no etcdctl on PATH"};
  }
  int outcome = -1;
  waitpid(child, &outcome, 0);
  return outcome == 0 ? Status() : Error{Code::EtcdctlFailed, "", ""};
}

Status run_etcdctl(const EtcdctlArguments& arguments) {
  const auto cluster = Cluster::find(arguments.kubectl, arguments.name, {});
  QUORATE_TRY(cluster);
  if (!arguments.member.empty()) QUORATE_TRY(cluster->check_members({arguments.member}));
  const bool tls = json::flag(cluster->object(), "/status/clientsUseTLS");
  Tunnel tunnel;
  const auto endpoints = endpoints_for(arguments, *cluster, tls, tunnel);
  QUORATE_TRY(endpoints);
  std::vector<std::string> command{"etcdctl", "--endpoints=" + *endpoints};

  auto secret = arguments.secret.empty() ? client_certificates(*cluster) : cluster->secret(arguments.secret);
  QUORATE_TRY(secret);
  // In memory, so that no key is left on a disk however this ends.
  std::vector<Descriptor> files;
  for (const auto& [flag, key] : {std::pair("cacert", "ca.crt"), {"cert", "tls.crt"}, {"key", "tls.key"}}) {
    const std::string& content = (*secret)[key];
    if (content.empty()) continue;
    const int file = files.emplace_back(memfd_create(key, 0)).number();
    if (write(file, content.data(), content.size()) != std::ssize(content)) {
      return Error{Code::FileError, "", format("cannot keep {} in memory", key)};
    }
    command.push_back(format("--{}=/proc/self/fd/{}", flag, file));
  }
  command.insert(command.end(), arguments.words.begin(), arguments.words.end());
  const auto login = arguments.secret.empty() ? root_login(*cluster) : secret;
  QUORATE_TRY(login);
  const auto is_login = [](const std::string& word) {
    return word.starts_with("--user") || word.starts_with("--password");
  };
  if (!login->contains("password") || std::ranges::any_of(arguments.words, is_login))
    return run_to_end(std::move(command), {});
  const std::string user = login->contains("username") ? trimmed(login->at("username")) : "root";
  return run_to_end(std::move(command), {"ETCDCTL_USER=" + user, "ETCDCTL_PASSWORD=" + trimmed(login->at("password"))});
}

}  // namespace

Command etcdctl_command() {
  const auto arguments = std::make_shared<EtcdctlArguments>();
  return {
      "etcdctl",
      "Run your etcdctl with a cluster's endpoints and credentials.",
      Parameters{cluster_parameter(arguments->name),
                 {"ARGS", &arguments->words, "For etcdctl, after --."},
                 {"--member MEMBER", &arguments->member, "Ask this one, even if it does not serve."},
                 {"--secret NAME", &arguments->secret,
                  "Another Secret with certificates or a password, such as an EtcdUser's."},
                 direct_parameter(arguments->direct)} +
          arguments->kubectl.parameters(),
      [arguments] { return run_etcdctl(*arguments); },
      {"quorate etcdctl demo -- member list -w table", "quorate etcdctl demo -n prod -- get / --prefix --keys-only"}};
}

}  // namespace quorate::cli
