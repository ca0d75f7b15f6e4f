#pragma once

#include <array>
#include <set>
#include <string>
#include <vector>

#include "plan/core/cluster.h"

namespace quorate::plan {

inline constexpr std::array kSides{api::Side::Client, api::Side::Peer};

// How one side's TLS stands.
class Tls {
 public:
  Tls(const Cluster& cluster, api::Side side);

  [[nodiscard]] const Keyring& keyring() const { return keyring_; }
  // The spec asks for TLS, and a cluster that runs without has what it needs to begin.
  [[nodiscard]] bool wanted() const { return wanted_; }
  // Members need certificates: TLS is wanted, or has not yet been left.
  [[nodiscard]] bool in_use() const { return in_use_; }
  // The keyring is the one that the members trust.
  [[nodiscard]] bool usable() const { return usable_; }
  // The members depend on a keyring that is gone or altered.
  [[nodiscard]] bool lost() const { return lost_; }
  // The spec names a Secret with the CA.
  [[nodiscard]] bool has_source() const;

  // These need a usable keyring.
  [[nodiscard]] const Authority& newest() const { return keyring_.authorities.back(); }
  [[nodiscard]] std::set<std::string> ids() const;
  // Clients may still trust only an older CA.
  [[nodiscard]] bool held() const;
  // Every member is known to accept what this CA signs.
  [[nodiscard]] bool all_trust(const Authority& authority) const;
  // Signs leaves that nobody is known to refuse. Null if no CA can.
  [[nodiscard]] const Authority* issuer() const;
  // Set if the member needs a new leaf now.
  [[nodiscard]] const Authority* issuer_for(const Member& member) const;
  // Peers share a CA with clients, and Quorate issues all their leaves, so they can be told by their common name.
  [[nodiscard]] bool names_peers_alike() const;
  [[nodiscard]] std::vector<std::string> names_for(const Member& member) const;
  [[nodiscard]] std::string profile_for(const Member& member, const Authority& issuer) const;
  // A third of its life is gone, and the issuer could give it more.
  [[nodiscard]] bool is_due(Time not_after, const Authority& issuer) const;

 private:
  [[nodiscard]] bool is_used_by(const Member& member) const;
  [[nodiscard]] bool refuses(const Member& member, const Authority& authority) const;
  [[nodiscard]] bool holds_recorded_authority() const;

  const Cluster& cluster_;
  api::Side side_;
  const Keyring& keyring_;
  bool wanted_ = false;
  bool in_use_ = false;
  bool usable_ = false;
  bool lost_ = false;
};

const std::string& recorded_authority(const api::Ledger& ledger, api::Side side);

}  // namespace quorate::plan
