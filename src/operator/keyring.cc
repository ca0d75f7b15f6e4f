#include "operator/keyring.h"

#include <algorithm>
#include <array>

#include "lib/pki/digest.h"

namespace quorate::operate {
namespace {

constexpr int kFormat = 1;
constexpr const char* kIndexKey = "keyring.json";
constexpr std::array<std::string_view, 4> kOrigins{"Own", "User", "Provided", "Recovered"};

std::vector<StoredAuthority> read_index(const std::string& text) {
  const auto index = json::parse(text);
  if (!index || json::integer(*index, "/format") != kFormat) return {};
  std::vector<StoredAuthority> authorities;
  for (const json::value& entry : json::items(*index, "/authorities")) {
    const auto* const origin = std::ranges::find(kOrigins, json::text(entry, "/origin"));
    const pki::KeyPair pair{json::text(entry, "/certificate"), json::text(entry, "/key")};
    if (origin == kOrigins.end() || (!pair.key.empty() && !pki::check_pair(pair))) return {};
    authorities.push_back({static_cast<plan::Origin>(origin - kOrigins.begin()), pair, json::text(entry, "/request")});
  }
  return authorities;
}

std::vector<std::string> certificates_in(std::string_view bundle) {
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----\n";
  std::vector<std::string> certificates;
  for (size_t end = bundle.find(kEnd); end != std::string_view::npos; end = bundle.find(kEnd)) {
    certificates.emplace_back(bundle.substr(0, end + kEnd.size()));
    bundle.remove_prefix(end + kEnd.size());
  }
  return certificates;
}

Time end_of(const std::string& certificate) {
  const auto info = pki::inspect(certificate);
  return info ? info->not_after : Time{};
}

plan::Authority describe(const StoredAuthority& stored, const std::optional<Source>& source) {
  plan::Authority authority{.id = stored.id(), .origin = stored.origin, .request = stored.request};
  const bool is_source = source && source->authority.id() == authority.id && source->authority.origin == stored.origin;
  authority.can_issue = is_source || !stored.pair.key.empty();
  // A bundle may well hold CAs that have ended, so a provided leaf speaks for itself.
  const bool provides_leaf = is_source && stored.origin == plan::Origin::Provided;
  authority.not_after = end_of(provides_leaf ? source->leaf.certificate : stored.pair.certificate);
  if (provides_leaf) authority.content = pki::sha256(source->leaf.certificate).substr(0, 16);
  return authority;
}

}  // namespace

std::string StoredAuthority::id() const { return pki::sha256(pair.certificate).substr(0, 16); }

Keyring::Keyring(const json::value& secret, std::optional<Source> source) : source_(std::move(source)) {
  if (secret.is_null()) return;
  hosts::SecretData stored = hosts::read_secret(secret);
  authorities_ = read_index(stored[kIndexKey]);
  const bool intact = !authorities_.empty() && std::ranges::all_of(data(), [&](const auto& entry) {
    return stored[entry.first] == entry.second;
  });
  state_ = intact ? plan::Keyring::State::Intact : plan::Keyring::State::Altered;
  if (!intact) authorities_.clear();
}

plan::Keyring Keyring::observe() const {
  plan::Keyring keyring{.state = state_};
  for (const StoredAuthority& authority : authorities_) keyring.authorities.push_back(describe(authority, source_));
  if (source_) keyring.source = describe(source_->authority, source_);
  return keyring;
}

std::optional<StoredAuthority> Keyring::find(const std::string& id) const {
  const auto found = std::ranges::find(authorities_, id, &StoredAuthority::id);
  if (found == authorities_.end()) return std::nullopt;
  return source_ && source_->authority.id() == id && found->pair.key.empty() ? source_->authority : *found;
}

std::set<std::string> Keyring::ids() const {
  std::set<std::string> ids;
  for (const StoredAuthority& authority : authorities_) ids.insert(authority.id());
  return ids;
}

std::string Keyring::bundle() const {
  std::string pem;
  for (const StoredAuthority& authority : authorities_) pem += authority.pair.certificate;
  return pem;
}

hosts::SecretData Keyring::data() const {
  json::array entries;
  for (const StoredAuthority& authority : authorities_) {
    entries.emplace_back(json::object{{"origin", kOrigins.at(static_cast<size_t>(authority.origin))},
                                      {"certificate", authority.pair.certificate},
                                      {"key", authority.pair.key},
                                      {"request", authority.request}});
  }
  hosts::SecretData data{{kIndexKey, json::canonical(json::object{{"format", kFormat}, {"authorities", entries}})},
                         {"ca.crt", bundle()}};
  // In the usual form too, so that users can sign further client certificates.
  if (!authorities_.empty() && !authorities_.back().pair.key.empty()) {
    data["tls.crt"] = authorities_.back().pair.certificate;
    data["tls.key"] = authorities_.back().pair.key;
  }
  return data;
}

void Keyring::add(StoredAuthority authority) {
  if (authority.origin != plan::Origin::Own) authority.pair.key.clear();
  std::erase_if(authorities_, [&](const StoredAuthority& held) { return held.id() == authority.id(); });
  authorities_.push_back(std::move(authority));
}

void Keyring::recover(const std::string& trusted) {
  const auto normalized = pki::normalize_certificates(trusted);
  if (!normalized) return;
  for (std::string& certificate : certificates_in(*normalized)) {
    if (bundle().find(certificate) != std::string::npos) continue;
    authorities_.insert(authorities_.begin(), {plan::Origin::Recovered, {std::move(certificate), ""}, ""});
  }
}

void Keyring::drop_old() {
  if (!authorities_.empty()) authorities_.erase(authorities_.begin(), authorities_.end() - 1);
}

}  // namespace quorate::operate
