#include "hosts/nodes/installer/survey.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <filesystem>

#include "agent/record.h"
#include "api/owned_flags.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/kube/resource.h"
#include "lib/kube/yaml.h"
#include "lib/net/address.h"
#include "lib/net/url.h"
#include "lib/pki/digest.h"
#include "lib/pki/pki.h"

namespace quorate::installer {
namespace {

namespace fs = std::filesystem;
using Flags = std::map<std::string, std::string>;

bool is_in_use(int port) {
  const Descriptor listener(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int yes = 1;
  setsockopt(listener.number(), SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  const auto any = net::ip_address("0.0.0.0", static_cast<uint16_t>(port));
  return bind(listener.number(), any->get(), any->length) != 0 && errno == EADDRINUSE;
}

// etcd also takes each flag from a variable, which kubeadm sets for its extraEnvs.
Flags flags_in_environment(const json::value& container) {
  constexpr std::string_view kPrefix = "etcd-";
  Flags flags;
  for (const json::value& variable : json::items(container, "/env")) {
    std::string name = net::lower_case(json::text(variable, "/name"));
    std::ranges::replace(name, '_', '-');
    const std::string value = json::text(variable, "/value");
    const bool is_no_flag = name == "etcd-unsupported-arch" || name == "etcd-verify" || name == "etcd-client-debug";
    if (name.starts_with(kPrefix) && !is_no_flag && !value.empty()) flags[name.substr(kPrefix.size())] = value;
  }
  return flags;
}

Flags flags_of(const json::value& container) {
  Flags flags = flags_in_environment(container);
  for (const char* list : {"/command", "/args"}) {
    for (const json::value& item : json::items(container, list)) {
      const std::string word = json::text(item, "");
      const size_t sign = word.find('=');
      if (word.starts_with("--"))
        flags[word.substr(2, sign - 2)] = sign == std::string::npos ? "true" : word.substr(sign + 1);
    }
  }
  return flags;
}

std::string plain_path(const std::string& path) {
  std::string plain = fs::path(path).lexically_normal();
  if (plain.ends_with('/')) plain.pop_back();
  return plain;
}

// The usual way to restore a snapshot points the volume at a new folder, and leaves both the flag and the old data.
std::string path_on_node(const json::value& pod, const std::string& flag) {
  const std::string inside = plain_path(flag);
  std::string outside = inside;
  size_t longest = 0;
  for (const json::value& mount : json::items(pod, "/spec/containers/0/volumeMounts")) {
    const std::string place = plain_path(json::text(mount, "/mountPath"));
    if (place.size() < longest || !(inside + "/").starts_with(place + "/")) continue;
    longest = place.size();
    for (const json::value& volume : json::items(pod, "/spec/volumes")) {
      if (json::text(volume, "/name") != json::text(mount, "/name")) continue;
      outside = format("{}/{}{}", json::text(volume, "/hostPath/path"), json::text(mount, "/subPath"),
                       inside.substr(place.size()));
    }
  }
  return plain_path(outside);
}

// A member runs as this user too, but without the capability to open another's files.
bool is_anothers(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && status.st_uid != geteuid();
}

bool is_replaced_by_quorates(const std::string& flag) {
  if (api::is_etcd_option(flag)) return false;
  return std::ranges::any_of(api::kOwnedFlags, [&](const api::OwnedFlags& owned) { return owned.has(flag); });
}

// kubeadm's tags are such as 3.5.21-0.
api::Version version_in(const std::string& image) {
  const std::string name = image.substr(0, image.find('@'));
  const std::string tag = name.substr(name.rfind(':') + 1);
  return api::parse_version(tag.substr(0, tag.find('-')));
}

api::NodeReport problem(std::string text) { return {.problem = std::move(text)}; }

// Nothing if etcd.yaml is absent, is Quorate's own, or runs an etcd that is not in the way.
std::optional<api::NodeReport> survey_kubeadms(const Disk& disk, const api::NodeOrder& order) {
  const auto text = read_file(disk.manifests() + "/" + kKubeadmManifest);
  const auto pod = text ? kube::parse_yaml(*text) : text.error();
  if (!pod || !kube::annotation_of(*pod, api::kClusterAnnotation).empty()) return std::nullopt;
  const json::value& container = json::at(*pod, "/spec/containers/0");
  Flags flags = flags_of(container);
  const auto client = net::parse_url(flags["advertise-client-urls"]);
  const auto peer = net::parse_url(flags["initial-advertise-peer-urls"]);
  const std::string data = path_on_node(*pod, flags["data-dir"]);
  const bool shares_data = data == plain_path(order.data_directory);
  const bool shares_port = client && client->port == order.client_port;
  if (!shares_data && !shares_port) return std::nullopt;

  const std::string whose = format("the etcd of {}/{}", order.manifest_directory, kKubeadmManifest);
  if (!shares_data) {
    return problem(format("{} has port {}. To adopt it, recreate the cluster with dataDirectory: {}", whose,
                          order.client_port, data));
  }
  if (!shares_port || !peer || peer->port != api::port_beside(order.client_port, api::kPeerPort)) {
    return problem(format("{} has {}, and is adopted only with one URL on port {} and one on the next", whose,
                          order.data_directory, order.client_port));
  }
  const std::string pki = disk.path(api::kKubeadmPki);
  const auto ca = read_file(pki + "/ca.crt");
  const auto trusted = ca ? pki::normalize_certificates(*ca) : ca;
  const std::string expected = format("{}/ca.crt", api::kKubeadmPki);
  std::error_code absent;
  if (!trusted || path_on_node(*pod, flags["trusted-ca-file"]) != expected ||
      path_on_node(*pod, flags["peer-trusted-ca-file"]) != expected ||
      !fs::exists(pki + "/healthcheck-client.key", absent)) {
    return problem(format("{} is adopted only with kubeadm's certificates in {}", whose, api::kKubeadmPki));
  }
  for (const char* flag : {"wal-dir", "config-file"}) {
    if (flags.contains(flag)) return problem(format("{} has a --{}, with which it cannot be adopted", whose, flag));
  }
  if (is_anothers(disk.volume()) || is_anothers(disk.volume() + "/member")) {
    return problem(format("{} is adopted only if root owns {} and all that is in it", whose, order.data_directory));
  }

  const std::string image = json::text(container, "/image");
  api::Resident resident{.etcd_name = flags["name"],
                         .address = peer->host,
                         .peer_tls = true,
                         .data_directory = ".",
                         .version = version_in(image),
                         .image = image,
                         .kubeadm = true,
                         .authority = pki::sha256(*trusted).substr(0, 16)};
  std::erase_if(flags, [](const auto& flag) { return is_replaced_by_quorates(flag.first); });
  resident.flags = std::move(flags);
  return api::NodeReport{.resident = std::move(resident)};
}

api::Resident resident_of(const agent::Record& record, const State& state) {
  api::Resident resident{
      .member = record.member, .version = state.good.version, .image = state.good.image, .kubeadm = state.kubeadm};
  const std::string_view digits = std::string_view(record.member).substr(record.member.rfind('-') + 1);
  std::from_chars(digits.begin(), digits.end(), resident.ordinal);
  if (record.cluster_id != 0) resident.cluster_id = api::hex_id(record.cluster_id);
  if (const auto& assignment = record.assignment) {
    resident.epoch = assignment->epoch;
    resident.etcd_name = assignment->etcd_name;
    resident.address = assignment->address;
    resident.peer_tls = assignment->config.peer_tls;
    resident.data_directory = assignment->data_directory;
    if (record.data != api::DataState::Blank || assignment->authorization) resident.volume_id = record.volume_id;
  }
  return resident;
}

}  // namespace

api::NodeReport survey(const Disk& disk, const api::NodeOrder& order, const State& state) {
  // Once its adoption has begun, it is known by its record.
  if (state.member.empty() || state.current.digest != api::kInherited) {
    if (auto report = survey_kubeadms(disk, order)) return *std::move(report);
  }
  const auto text = read_file(disk.volume() + "/quorate.json");
  if (!text.failed_with(Code::NotFound)) {
    const auto record = text ? agent::decode_record(*text) : text.error();
    if (!record) return problem(format("{} cannot be used: {}", order.data_directory, record.error().message()));
    if (record->cluster == order.namespace_name + "/" + order.cluster) return {.resident = resident_of(*record, state)};
    return problem(format("{} belongs to {} of the cluster {}: give this one another dataDirectory",
                          order.data_directory, record->member, record->cluster));
  }
  if (!state.member.empty()) return {.resident = resident_of({.member = state.member}, state)};
  std::error_code absent;
  if (fs::exists(disk.volume() + "/member", absent)) {
    return problem(format("{} holds the data of another etcd: move it away, or give this cluster another dataDirectory",
                          order.data_directory));
  }
  // Files that are rendered for another machine say nothing of this one's ports.
  for (int port = order.client_port;
       disk.path("").empty() && port <= api::port_beside(order.client_port, api::kProbePort); ++port) {
    if (is_in_use(port))
      return problem(format("port {} is in use: free it, or give this cluster another clientPort", port));
  }
  return {};
}

}  // namespace quorate::installer
