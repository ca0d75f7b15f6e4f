#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "hosts/objects.h"
#include "lib/pki/pki.h"
#include "plan/core/observation.h"

// One side's CAs, as the Secret NAME-client-ca or NAME-peer-ca keeps them.
namespace quorate::operate {

struct StoredAuthority {
  plan::Origin origin = plan::Origin::Own;
  pki::KeyPair pair;  // only Quorate's own are stored with a key
  std::string request;

  [[nodiscard]] std::string id() const;
};

// The user's Secret, checked.
struct Source {
  StoredAuthority authority;  // with the key, for the user's CA
  pki::KeyPair leaf;          // for Provided
};

// Fails with a message that names the Secret and what is wrong with it.
Result<Source> read_source(const api::Metadata& cluster, api::Side side, const api::SideTls& tls,
                           const json::value& secret, Time now);

class Keyring {
 public:
  Keyring() = default;
  // `secret` is null if there is none.
  Keyring(const json::value& secret, std::optional<Source> source);

  [[nodiscard]] plan::Keyring observe() const;
  [[nodiscard]] const std::optional<Source>& source() const { return source_; }
  // With its key, if that is at hand.
  [[nodiscard]] std::optional<StoredAuthority> find(const std::string& id) const;
  [[nodiscard]] std::set<std::string> ids() const;
  [[nodiscard]] std::string bundle() const;
  [[nodiscard]] hosts::SecretData data() const;

  // Makes it the newest.
  void add(StoredAuthority authority);
  // Takes in, as the oldest, each certificate of the bundle that it does not hold.
  void recover(const std::string& trusted);
  void drop_old();

 private:
  plan::Keyring::State state_ = plan::Keyring::State::Absent;
  std::vector<StoredAuthority> authorities_;
  std::optional<Source> source_;
};

}  // namespace quorate::operate
