#include "hosts/machines/formats.h"

#include <charconv>

#include "hosts/pod_pieces.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/kube/yaml.h"

namespace quorate::hosts::machines {
namespace {

using json::array;
using json::object;

constexpr const char* kIgnitionVersion = "3.2.0";
constexpr int kOctal = 8;

// Ignition refuses an entry that is there twice, and a key that was read from a file ends with a newline.
array distinct(const std::vector<std::string>& entries) {
  array made;
  for (const std::string& entry : entries) {
    const json::value trimmed(entry.substr(0, entry.find_first_of("\r\n")));
    if (std::ranges::count(made, trimmed) == 0) made.push_back(trimmed);
  }
  return made;
}

object user_with_keys_in(const char* key, const api::MachineUser& user) {
  object made{{"name", user.name}};
  if (!user.groups.empty()) made["groups"] = distinct(user.groups);
  if (!user.ssh_authorized_keys.empty()) made[key] = distinct(user.ssh_authorized_keys);
  if (!user.shell.empty()) made["shell"] = user.shell;
  return made;
}

object ignition_file(const api::MachineFile& file) {
  int mode = 0;
  std::from_chars(file.permissions.data(), file.permissions.data() + file.permissions.size(), mode, kOctal);
  object made{{"path", file.path},
              {"mode", mode},
              {"overwrite", true},
              {"contents", object{{"source", "data:;base64," + base64_encode(file.content)}}}};
  const size_t colon = file.owner.find(':');
  if (!file.owner.empty()) made["user"] = object{{"name", file.owner.substr(0, colon)}};
  if (colon != std::string::npos) made["group"] = object{{"name", file.owner.substr(colon + 1)}};
  return made;
}

// Ignition itself runs no command. The marker keeps the unit from running again at the next boot.
std::string unit_that_runs(const std::string& script) {
  return format(
      "[Unit]\nDescription=Start this machine's etcd member for the first time\n"
      "Wants=network-online.target\nAfter=network-online.target\nConditionPathExists=!{0}.done\n\n"
      "[Service]\nType=oneshot\nExecStart=/bin/sh {0}\nExecStartPost=/usr/bin/touch {0}.done\n\n"
      "[Install]\nWantedBy=multi-user.target\n",
      script);
}

std::string toml_array(const std::vector<std::string>& entries) {
  return json::dump(array(entries.begin(), entries.end()));
}

}  // namespace

std::string in_double_quotes(const std::string& text) { return json::dump(json::value(text)); }

std::string as_cloud_config(const Installation& installation) {
  array files;
  for (const api::MachineFile& file : installation.files) {
    object made{{"path", file.path},
                {"permissions", file.permissions},
                {"encoding", "base64"},
                {"content", base64_encode(file.content)}};
    // cloud-init writes files before it makes accounts, unless they are deferred.
    if (!file.owner.empty()) made.insert({{"owner", file.owner}, {"defer", true}});
    files.emplace_back(std::move(made));
  }
  object config{{"write_files", std::move(files)}};
  if (!installation.users.empty()) {
    array users = list("default");
    for (const api::MachineUser& user : installation.users) {
      users.emplace_back(user_with_keys_in("ssh_authorized_keys", user));
    }
    config["users"] = std::move(users);
  }
  config["runcmd"] = list("/bin/sh " + installation.script);
  return "#cloud-config\n" + kube::to_yaml(config);
}

std::string as_ignition(const Installation& installation) {
  array files;
  for (const api::MachineFile& file : installation.files) files.emplace_back(ignition_file(file));
  array users;
  for (const api::MachineUser& user : installation.users) {
    users.emplace_back(user_with_keys_in("sshAuthorizedKeys", user));
  }
  const object unit{
      {"name", "quorate-bootstrap.service"}, {"enabled", true}, {"contents", unit_that_runs(installation.script)}};
  return json::dump(object{{"ignition", object{{"version", kIgnitionVersion}}},
                           {"passwd", object{{"users", std::move(users)}}},
                           {"storage", object{{"files", std::move(files)}}},
                           {"systemd", object{{"units", list(unit)}}}});
}

std::string as_bottlerocket(const api::MachineRecipe& recipe, const std::string& manifest) {
  std::string text = format(
      "[settings.kubernetes]\nstandalone-mode = true\nauthentication-mode = \"tls\"\nserver-tls-bootstrap = false\n\n"
      "[settings.kubernetes.static-pods.quorate]\nenabled = true\nmanifest = \"{}\"\n",
      base64_encode(manifest));
  if (const auto& proxy = recipe.proxy) {
    text += format("\n[settings.network]\nhttps-proxy = {}\nno-proxy = {}\n", in_double_quotes(proxy->url),
                   toml_array(proxy->no_proxy));
  }
  for (size_t index = 0; index < recipe.registry_mirrors.size(); ++index) {
    const api::RegistryMirror& mirror = recipe.registry_mirrors[index];
    text += format("\n[[settings.container-registry.mirrors]]\nregistry = {}\nendpoint = {}\n",
                   in_double_quotes(mirror.registry), toml_array({mirror.url}));
    if (mirror.ca_certificate.empty()) continue;
    text += format("\n[settings.pki.quorate-mirror-{}]\ndata = \"{}\"\ntrusted = true\n", index,
                   base64_encode(mirror.ca_certificate));
  }
  return text;
}

}  // namespace quorate::hosts::machines
