#include "operator/certificates.h"

#include "api/names.h"
#include "lib/base/format.h"
#include "lib/pki/digest.h"

namespace quorate::operate {
namespace {

constexpr Duration kAuthorityLifetime = std::chrono::days(3650);
constexpr Duration kClockSkew = 1h;
constexpr size_t kChecksumDigits = 16;
constexpr const char* kNoAddress = "0.0.0.0";
constexpr const char* kIssueAnnotation = "quorate.dev/issue";

Status store(const kube::Client& client, const View& view, const std::string& name, const hosts::SecretData& data) {
  return write_secret(client, view, hosts::render_secret(hosts::lasting_metadata(view.seen.metadata, name), data));
}

Result<StoredAuthority> issuer(const View& view, api::Side side, const std::string& id) {
  if (auto found = view.keyring(side).find(id)) return std::move(*found);
  return Error{Code::CAUnavailable, "issue a certificate",
               format("the {} CA {} is not at hand", api::side_name(side), id)};
}

pki::Profile profile_for(const View& view, std::string common_name) {
  return {.common_name = std::move(common_name),
          .client = true,
          .not_before = view.now - kClockSkew,
          .not_after = view.now + view.seen.spec.tls.leaf_lifetime};
}

std::string checksum_of(hosts::SecretData data) {
  return pki::sha256(data["ca.crt"] + data["tls.crt"] + data["tls.key"]);
}

}  // namespace

Status write_secret(const kube::Client& client, const View& view, const json::value& secret) {
  json::value seen = named(view.objects.secrets, kube::name_of(secret));
  if (seen.is_null()) return hosts::create_own(client, kube::kSecrets, secret, view.seen.metadata.name);
  hosts::merge(seen.at("metadata"), secret.at("metadata"));
  seen.as_object()["data"] = secret.at("data");
  return client.update(kube::kSecrets, std::move(seen));
}

Status make_control_ca(const kube::Client& client, const View& view) {
  const auto control = ControlCa::make(view.seen.metadata, view.now);
  if (!control) return control.error();
  return store(client, view, api::control_secret_name(view.seen.metadata.name), control->data());
}

Result<StoredAuthority> make_authority(const std::string& cluster, api::Side side, Time now) {
  // Two CAs of one name confuse the building of chains.
  const std::string name = format("{} {} {}", cluster.substr(0, 40), api::side_name(side), pki::random_hex(4));
  const auto ca = pki::make_ca(name, now - kClockSkew, now + kAuthorityLifetime);
  QUORATE_TRY(ca);
  return StoredAuthority{plan::Origin::Own, *ca, ""};
}

Status add_authority(const kube::Client& client, const View& view, const plan::AddAuthority& action) {
  const std::string& cluster = view.seen.metadata.name;
  Keyring keyring = view.keyring(action.side);
  if (keyring.source()) {
    keyring.add(keyring.source()->authority);
  } else {
    auto authority = make_authority(cluster, action.side, view.now);
    QUORATE_TRY(authority);
    authority->request = action.request;
    keyring.add(*std::move(authority));
  }
  for (const plan::Member& member : view.seen.members) {
    if (!action.recover || !member.report || member.report->data == api::DataState::Blank) continue;
    keyring.recover(action.side == api::Side::Client ? member.report->client_trust_pem : member.report->peer_trust_pem);
  }
  return store(client, view, api::keyring_name(cluster, action.side), keyring.data());
}

Status drop_old_authorities(const kube::Client& client, const View& view, api::Side side) {
  Keyring keyring = view.keyring(side);
  keyring.drop_old();
  return store(client, view, api::keyring_name(view.seen.metadata.name, side), keyring.data());
}

Result<api::Certificates> make_leaf(const View& view, const plan::IssueLeaf& action,
                                    const std::function<Result<std::string>()>& signing_request) {
  const auto authority = issuer(view, action.side, action.authority);
  if (!authority) return authority.error();
  api::Certificates certificates{.side = action.side, .authority = action.authority, .profile = action.profile};
  if (const auto& source = view.keyring(action.side).source(); source && authority->origin == plan::Origin::Provided) {
    certificates.serving_pem = source->leaf.certificate;
    certificates.key_pem = source->leaf.key;
    return certificates;
  }

  const auto request = signing_request();
  if (!request) return request.error();
  pki::Profile profile = profile_for(view, action.side == api::Side::Peer ? api::kPeerName : action.member);
  if (action.side == api::Side::Peer) {
    // With no names in it, a listener does not look the caller up in DNS.
    const auto calling = pki::sign(authority->pair, *request, profile);
    if (!calling) return calling.error();
    certificates.calling_pem = *calling;
  }
  profile.server = true;
  profile.names = action.names;
  const auto serving = pki::sign(authority->pair, *request, profile);
  if (!serving) return serving.error();
  certificates.serving_pem = *serving;
  return certificates;
}

Status publish_client_secret(const kube::Client& client, const View& view, const std::string& authority) {
  const std::string name = api::client_secret_name(view.seen.metadata.name);
  if (authority.empty()) return hosts::remove_seen(client, kube::kSecrets, named(view.objects.secrets, name));
  const auto secret = render_client_secret(view, authority);
  QUORATE_TRY(secret);
  return hosts::apply_own(client, kube::kSecrets, *secret);
}

Result<json::value> render_credentials(const View& view, json::object metadata, const Holder& holder,
                                       hosts::SecretData data, const char* type) {
  if (!holder.authority.empty()) {
    const auto ca = issuer(view, api::Side::Client, holder.authority);
    QUORATE_TRY(ca);
    pki::Profile profile = profile_for(view, holder.name);
    // A peer listener with the same CA lets in a certificate with no SANs, and else only from an address that it names.
    profile.names = {kNoAddress};
    profile.organization = view.seen.metadata.name;
    const auto leaf = pki::issue(ca->pair, profile);
    QUORATE_TRY(leaf);
    data.insert({{"tls.crt", leaf->certificate}, {"tls.key", leaf->key}});
  }
  json::array trust;
  if (holder.with_trust) {
    data["ca.crt"] = view.client_keyring.bundle();
    for (const std::string& id : view.client_keyring.ids()) trust.emplace_back(id);
  }
  metadata["annotations"].as_object()[kIssueAnnotation] =
      json::dump(json::object{{"authority", holder.authority}, {"trust", trust}, {"checksum", checksum_of(data)}});
  return hosts::render_secret(std::move(metadata), data, type);
}

Result<json::value> render_client_secret(const View& view, const std::string& authority) {
  const api::Metadata& cluster = view.seen.metadata;
  return render_credentials(
      view, hosts::owned_metadata(cluster, api::client_secret_name(cluster.name), hosts::kClusters, cluster),
      {authority, api::client_service_name(cluster.name), true}, {}, "kubernetes.io/tls");
}

std::optional<plan::ClientSecret> observe_client_secret(const api::Metadata& owner, const json::value& secret) {
  const auto issue = json::parse(kube::annotation_of(secret, kIssueAnnotation));
  hosts::SecretData data = hosts::read_secret(secret);
  if (!issue || json::text(*issue, "/checksum") != checksum_of(data) || hosts::controller_uid(secret) != owner.uid) {
    return std::nullopt;
  }
  plan::ClientSecret observed{.authority = json::text(*issue, "/authority"),
                              .checksum = checksum_of(data).substr(0, kChecksumDigits)};
  for (const json::value& id : json::items(*issue, "/trust")) observed.trust.insert(json::text(id, ""));
  if (observed.authority.empty()) return observed;
  const auto leaf = pki::inspect(data["tls.crt"]);
  if (!leaf) return std::nullopt;
  observed.not_after = leaf->not_after;
  observed.has_address = !leaf->names.empty();
  observed.holder = leaf->common_name;
  return observed;
}

}  // namespace quorate::operate
