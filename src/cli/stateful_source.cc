#include "cli/stateful_source.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "api/names.h"
#include "api/owned_flags.h"
#include "api/values.h"
#include "cli/source_flags.h"
#include "hosts/objects.h"
#include "lib/base/format.h"
#include "lib/net/url.h"
#include "lib/pki/pki.h"

namespace quorate::cli {
namespace {

std::vector<net::Url> urls_in(const std::string& list) {
  std::vector<net::Url> urls;
  for (const absl::string_view text : absl::StrSplit(list, ',')) {
    if (auto url = net::parse_url(std::string(text))) urls.push_back(*std::move(url));
  }
  return urls;
}

// In seconds, of --auth-token=jwt,ttl=10m; empty if it names none.
std::string lifetime_in(const std::string& token_options) {
  const size_t start = token_options.find(",ttl=");
  if (start == std::string::npos) return "";
  const std::string rest = token_options.substr(start + 5);
  const auto lifetime = parse_duration(rest.substr(0, rest.find(',')));
  return lifetime ? std::to_string(*lifetime / 1s) : "";
}

}  // namespace

StatefulSource::StatefulSource(SourceContainer container, std::vector<json::value> services)
    : container_(std::move(container)), services_(std::move(services)) {
  if (!pods().empty()) settings_ = container_.settings_in(pods().front());
}

std::string StatefulSource::flag(const std::string& name) const {
  const auto found = settings_.flags.find(name);
  return found == settings_.flags.end() ? "" : found->second;
}

// The host may be a variable that has no known value, such as the Pod's address.
int StatefulSource::client_port() const {
  const std::string urls = flag("listen-client-urls");
  const std::string first = urls.substr(0, urls.find(','));
  const auto url = net::parse_url("http://any" + first.substr(std::min(first.rfind(':'), first.size())));
  return url && !first.empty() ? url->port : api::kClientPort;
}

std::vector<std::string> StatefulSource::pods() const {
  const json::value& stateful_set = container_.stateful_set();
  std::vector<std::string> names(json::integer(stateful_set, "/spec/replicas"));
  int64_t ordinal = json::integer(stateful_set, "/spec/ordinals/start");
  for (std::string& name : names) name = format("{}-{}", kube::name_of(stateful_set), ordinal++);
  return names;
}

std::vector<std::string> StatefulSource::names_in_certificate() const {
  const auto pem = container_.file(flag("cert-file"));
  const auto normalized = pem ? pki::normalize_certificates(*pem) : pem;
  const Result<pki::CertificateInfo> certificate = normalized ? pki::inspect(*normalized) : normalized.error();
  return certificate ? certificate->names : std::vector<std::string>();
}

std::string StatefulSource::address_of(const std::string& pod) const {
  const json::value& stateful_set = container_.stateful_set();
  const std::string stem = format("{}.{}", pod, json::text(stateful_set, "/spec/serviceName"));
  for (const net::Url& url : urls_in(container_.settings_in(pod).flags["advertise-client-urls"])) {
    if ((url.host + ".").starts_with(stem + ".") && url.host.find('$') == std::string::npos) return url.host;
  }
  for (const std::string& name : names_in_certificate()) {
    std::string host = name.starts_with("*.") ? pod + name.substr(1) : name;
    if ((host + ".").starts_with(stem + ".")) return host;
  }
  return format("{}.{}.svc", stem, kube::namespace_of(stateful_set));
}

std::vector<std::string> StatefulSource::certified_names() const {
  const std::string service = json::text(container_.stateful_set(), "/spec/serviceName");
  const std::vector<std::string> own = pods();
  std::vector<std::string> names = names_in_certificate();
  std::erase_if(names, [&](const std::string& name) {
    const std::string first = name.substr(0, name.find('.'));
    return std::ranges::count(own, first) > 0 || (name + ".").starts_with(format("*.{}.", service)) ||
           name == "localhost" || name == "127.0.0.1" || name == "::1";
  });
  return names;
}

json::object StatefulSource::etcd_options(Omissions& omissions) const {
  for (const std::string& source : settings_.unread)
    omissions.losses.push_back(format("Settings may be missing, since this could not be read: {}.", source));
  json::object flags;
  for (const auto& [name, value] : settings_.flags) {
    const FlagFate fate = fate_of(name);
    const bool is_wanted = fate == FlagFate::Kept || api::is_etcd_option(name);
    if (is_wanted && value.find_first_of("$`") != std::string::npos) {
      omissions.losses.push_back(format("The flag {} is set to {}, whose value is not known.", name, value));
    } else if (fate == FlagFate::Kept) {
      flags[name] = value;
    } else if (fate == FlagFate::Lost) {
      omissions.losses.push_back(format("The flag {} cannot be carried over.", name));
    }
  }
  if (const std::string lifetime = lifetime_in(flag("auth-token")); !lifetime.empty())
    flags["auth-token-ttl"] = lifetime;

  json::object options;
  if (api::parse_quantity(flag("quota-backend-bytes"))) options["quota"] = flag("quota-backend-bytes");
  if (const std::string retention = flag("auto-compaction-retention");
      retention.find_first_of("$`") == std::string::npos)
    options["autoCompaction"] = api::auto_compaction_of(flag("auto-compaction-mode"), retention);
  if (!flags.empty()) options["flags"] = std::move(flags);
  return options;
}

json::object StatefulSource::pods_host(const json::value& etcd_options, Omissions& omissions) const {
  json::object host;
  const json::value& claim = json::at(container_.stateful_set(), "/spec/volumeClaimTemplates/0/spec");
  if (!claim.is_null()) {
    json::object& storage = host["storage"].emplace_object();
    storage["size"] = json::at(claim, "/resources/requests/storage");
    if (const std::string name = json::text(claim, "/storageClassName"); !name.empty()) storage["className"] = name;
    const auto size = api::parse_quantity(json::text(claim, "/resources/requests/storage"));
    const auto quota = api::parse_quantity(json::text(etcd_options, "/quota"));
    // Quorate refuses a quota that would let the volume fill up first.
    if (size && quota && quota->bytes / 4 > size->bytes / 5) {
      const std::string larger = format("{}Gi", (2 * quota->bytes + api::kGibibyte - 1) / api::kGibibyte);
      storage["size"] = larger;
      omissions.notes.push_back(
          format("The new volumes have {}, so that a database at the quota can be defragmented.", larger));
    }
  }
  const json::value& resources = json::at(container_.spec(), "/resources");
  if (resources.is_object() && !resources.get_object().empty()) host["resources"] = resources;
  return host;
}

bool StatefulSource::selects_pods(const json::value& service) const {
  const json::value& selector = json::at(service, "/spec/selector");
  json::value labels = json::at(container_.stateful_set(), "/spec/template/metadata/labels");
  return !selector.is_null() && std::ranges::any_of(pods(), [&](const std::string& pod) {
    hosts::merge(labels, json::object{{"statefulset.kubernetes.io/pod-name", pod}});
    return hosts::contains(labels, selector);
  });
}

int64_t StatefulSource::target_of(const json::value& service_port) const {
  const json::value& target = json::at(service_port, "/targetPort");
  for (const json::value& port : json::items(container_.spec(), "/ports")) {
    if (target.is_string() && json::at(port, "/name") == target) return json::integer(port, "/containerPort");
  }
  return json::integer(service_port, target.is_null() ? "/port" : "/targetPort");
}

json::object StatefulSource::client_service(Omissions& omissions) const {
  json::object wanted;
  json::array aliases;
  std::set<int64_t> extra_ports;
  for (const json::value& service : services_) {
    const std::string name = kube::name_of(service);
    if (!selects_pods(service)) continue;
    std::set<int64_t> for_clients;
    std::vector<std::string> others;
    for (const json::value& port : json::items(service, "/spec/ports")) {
      const int64_t number = json::integer(port, "/port");
      if (target_of(port) == client_port()) for_clients.insert(number);
      if (target_of(port) != client_port() && number != api::kPeerPort) others.push_back(std::to_string(number));
    }
    // The name of a headless Service leads to every port of the Pods, listed or not.
    const bool is_headless = json::text(service, "/spec/clusterIP") == "None";
    if (for_clients.empty() && name != json::text(container_.stateful_set(), "/spec/serviceName")) continue;
    if (is_headless ? client_port() != api::kClientPort : for_clients.contains(api::kPeerPort)) {
      omissions.losses.push_back(format("Clients of the Service {} use port {}, which cannot be kept there.", name,
                                        is_headless ? client_port() : api::kPeerPort));
      continue;
    }
    aliases.emplace_back(name);
    if (is_headless) continue;
    extra_ports.insert(for_clients.begin(), for_clients.end());
    if (const json::value& distribution = json::at(service, "/spec/trafficDistribution"); !distribution.is_null())
      wanted["trafficDistribution"] = distribution;
    if (!others.empty())
      omissions.notes.push_back(
          format("The Service {} loses the ports that are not for clients: {}.", name, join(others)));
  }
  omissions.notes.push_back(
      format("The names of single Pods, such as {}, end with the source. Move clients that use "
             "them to a Service before you retire it.",
             address_of(pods().front())));
  wanted["aliases"] = std::move(aliases);
  extra_ports.erase(api::kClientPort);
  if (!extra_ports.empty()) wanted["extraPorts"] = json::array(extra_ports.begin(), extra_ports.end());
  return wanted;
}

}  // namespace quorate::cli
