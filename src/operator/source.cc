#include "api/names.h"
#include "lib/base/format.h"
#include "operator/keyring.h"

// Reading the Secrets that users bring.
namespace quorate::operate {
namespace {

Error flaw(std::string cause) { return {Code::SecretUnusable, "", std::move(cause)}; }

Result<std::string> read_entry(const hosts::SecretData& data, const std::string& key) {
  const auto found = data.find(key);
  if (found == data.end() || found->second.empty()) return flaw(format("has no {}", key));
  auto normalized =
      key.ends_with(".key") ? pki::normalize_key(found->second) : pki::normalize_certificates(found->second);
  if (!normalized) return flaw(format("has a {} that cannot be read: {}", key, normalized.error().cause));
  return normalized;
}

Result<pki::KeyPair> read_pair(const hosts::SecretData& data, const std::string& stem) {
  const auto certificate = read_entry(data, stem + ".crt");
  if (!certificate) return certificate.error();
  const auto key = read_entry(data, stem + ".key");
  if (!key) return key.error();
  pki::KeyPair pair{*certificate, *key};
  if (!pki::check_pair(pair)) return flaw(format("has a {0}.key that is not the key of its {0}.crt", stem));
  return pair;
}

Result<Source> read_authority(const hosts::SecretData& data, Time now) {
  const std::string stem = data.contains("ca.key") ? "ca" : "tls";
  const auto pair = read_pair(data, stem);
  if (!pair) return pair.error();
  const auto info = pki::inspect(pair->certificate);
  if (!info || !info->is_ca) return flaw(format("has a {}.crt that is not a CA", stem));
  if (info->not_after <= now) return flaw(format("has a CA that expired on {}", format_time(info->not_after)));
  return Source{{plan::Origin::User, *pair, ""}, {}};
}

Result<Source> read_provided(const api::Metadata& cluster, api::Side side, const hosts::SecretData& data, Time now) {
  const auto trusted = read_entry(data, "ca.crt");
  if (!trusted) return trusted.error();
  const auto leaf = read_pair(data, "tls");
  if (!leaf) return leaf.error();

  // Members get new names as they are replaced, so only a wildcard will do.
  const std::string members = format("{}.{}.svc", api::peer_service_name(cluster.name), cluster.namespace_name);
  pki::Use use{.at = now, .server = true, .client = side == api::Side::Peer, .names = {"any-member." + members}};
  std::string needed = "*." + members;
  if (side == api::Side::Client) {
    use.names.push_back(format("{}.{}.svc", api::client_service_name(cluster.name), cluster.namespace_name));
    needed += " and " + use.names.back();
  }
  if (const Status verified = pki::verify(leaf->certificate, *trusted, use); !verified) {
    return flaw(format("has a tls.crt that is not valid for {} under its ca.crt: {}", needed, verified.error().cause));
  }
  return Source{{plan::Origin::Provided, {*trusted, ""}, ""}, *leaf};
}

}  // namespace

Result<Source> read_source(const api::Metadata& cluster, api::Side side, const api::SideTls& tls,
                           const json::value& secret, Time now) {
  const bool provided = tls.mode == api::TlsMode::Provided;
  const hosts::SecretData data = hosts::read_secret(secret);
  Result<Source> source = flaw("does not exist: create it");
  if (!secret.is_null()) source = provided ? read_provided(cluster, side, data, now) : read_authority(data, now);
  if (source) return source;
  return flaw(format("the Secret {}, which spec.tls.{}.{} names, {}",
                     (provided ? tls.secret_ref : tls.ca_secret_ref).value_or(api::SecretRef{}).name,
                     api::side_name(side), provided ? "secretRef" : "caSecretRef", source.error().cause));
}

}  // namespace quorate::operate
