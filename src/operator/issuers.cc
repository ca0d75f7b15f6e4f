#include "operator/issuers.h"

#include "api/names.h"
#include "lib/base/format.h"
#include "lib/net/address.h"

namespace quorate::operate {
namespace {

using api::Side;

constexpr kube::Resource kCertificates{"cert-manager.io", "v1", "certificates", "Certificate"};
// Until then, a Secret that is not there yet needs no person.
constexpr Duration kTimeToIssue = 1min;

// Members get new names as they are replaced, so one wildcard covers them all.
std::vector<std::string> names_for(const plan::Observation& seen, Side side) {
  const std::string& ns = seen.metadata.namespace_name;
  const std::string domain = "." + seen.defaults.cluster_domain;
  const std::string members = format("*.{}.{}.svc", api::peer_service_name(seen.metadata.name), ns);
  std::vector<std::string> names{members, members + domain};
  if (side == Side::Peer) return names;
  std::vector<std::string> services = seen.spec.client_service.aliases;
  services.push_back(api::client_service_name(seen.metadata.name));
  for (const std::string& service : services) {
    const std::string qualified = format("{}.{}.svc", service, ns);
    names.insert(names.end(), {service, format("{}.{}", service, ns), qualified, qualified + domain});
  }
  // For kubectl port-forward.
  names.insert(names.end(), {"localhost", "127.0.0.1"});
  if (!seen.spec.client_service.external_host.empty()) names.push_back(seen.spec.client_service.external_host);
  names.insert(names.end(), seen.spec.tls.client.extra_sans.begin(), seen.spec.tls.client.extra_sans.end());
  return names;
}

json::value render_certificate(const plan::Observation& seen, Side side, const std::string& name,
                               const std::vector<std::string>& hosts) {
  const api::IssuerRef& issuer = *seen.spec.tls.of(side).issuer_ref;
  json::array usages{"digital signature", "client auth"};
  if (!hosts.empty()) usages.emplace_back("server auth");
  json::object spec{{"secretName", name},
                    {"commonName", hosts.empty() ? api::client_service_name(seen.metadata.name) : name.substr(0, 64)},
                    {"usages", std::move(usages)},
                    {"privateKey", json::object{{"algorithm", "ECDSA"}, {"rotationPolicy", "Always"}}},
                    {"issuerRef", json::object{{"name", issuer.name}, {"kind", issuer.kind}, {"group", issuer.group}}}};
  for (const std::string& host : hosts) {
    json::value& list = spec[net::ip_address(host, 0) ? "ipAddresses" : "dnsNames"];
    (list.is_null() ? list.emplace_array() : list.get_array()).emplace_back(host);
  }
  json::object metadata = hosts::owned_metadata(seen.metadata, name, hosts::kClusters, seen.metadata);
  return json::object{{"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

// By name. Null for one that must not be there, which is worth a look only where members have had such certificates.
std::map<std::string, json::value> wanted_certificates(const plan::Observation& seen) {
  std::map<std::string, json::value> wanted;
  for (const Side side : {Side::Client, Side::Peer}) {
    const bool is_issued = seen.spec.tls.of(side).issuer_ref.has_value();
    const auto& good = seen.status.last_known_good;
    if (!is_issued && !(good && good->spec.tls.of(side).issuer_ref)) continue;
    const auto add = [&](const std::string& name, const std::vector<std::string>& hosts) {
      wanted[name] = is_issued ? render_certificate(seen, side, name, hosts) : json::value();
    };
    add(api::issued_secret_name(seen.metadata.name, side), names_for(seen, side));
    if (side == Side::Client) add(api::issued_client_secret_name(seen.metadata.name), {});
  }
  return wanted;
}

// What to say in place of "the Secret does not exist"; empty while it is on its way.
std::string why_not_issued(const json::value& certificate, const std::string& name, Time now) {
  const auto created = parse_time(json::text(certificate, "/metadata/creationTimestamp"));
  if (!created || now - *created < kTimeToIssue) return "";
  const std::string said = json::text(kube::condition_of(certificate, "Ready"), "/message");
  return format("cert-manager has not issued the Certificate {}: see that it runs, and that the issuer is Ready. {}",
                name, said);
}

}  // namespace

void observe_certificates(View& view, hosts::Lookups& lookups) {
  plan::Observation& seen = view.seen;
  for (const auto& [name, wanted] : wanted_certificates(seen)) {
    const kube::Ref ref{seen.metadata.namespace_name, name};
    // What has just been applied must show at once, or it would be applied again.
    const auto present = lookups.get(kCertificates, ref, view.now, 0s);
    const bool is_own = present && hosts::controller_uid(*present) == seen.metadata.uid;
    const bool is_current = wanted.is_null() ? !is_own : present && hosts::contains(*present, wanted);
    seen.services_current = seen.services_current && is_current;

    for (plan::Keyring* keyring : {&seen.client_keyring, &seen.peer_keyring}) {
      const Side side = keyring == &seen.client_keyring ? Side::Client : Side::Peer;
      if (wanted.is_null() || name != api::issued_secret_name(seen.metadata.name, side) || keyring->source) continue;
      const auto secret = lookups.get(kube::kSecrets, ref, view.now, kLookupMaxAge);
      if (!secret || !secret->is_null() || !present) continue;
      const auto definition =
          lookups.labels_of(kube::kDefinitions, {"", "certificates.cert-manager.io"}, view.now, 60s);
      keyring->source_problem = definition && definition->is_null()
                                    ? "issuerRef needs cert-manager, which is not installed"
                                    : why_not_issued(*present, name, view.now);
    }
  }
}

Status sync_certificates(const kube::Client& client, const View& view) {
  for (const auto& [name, wanted] : wanted_certificates(view.seen)) {
    if (!wanted.is_null()) {
      QUORATE_TRY(hosts::apply_own(client, kCertificates, wanted));
      continue;
    }
    const auto present = client.get(kCertificates, {view.seen.metadata.namespace_name, name});
    if (!present.failed_with(Code::NotFound)) QUORATE_TRY(present);
    if (present && hosts::controller_uid(*present) == view.seen.metadata.uid)
      QUORATE_TRY(hosts::remove_seen(client, kCertificates, *present));
  }
  return {};
}

}  // namespace quorate::operate
