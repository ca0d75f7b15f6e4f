#pragma once

#include <memory>
#include <span>
#include <stop_token>

#include "lib/base/result.h"
#include "lib/base/stream.h"
#include "lib/base/time.h"
#include "lib/etcd/answers.h"
#include "lib/etcd/version.h"

namespace quorate::etcd {

struct Endpoint {
  std::string target;   // in gRPC's syntax, such as "unix:/run/etcd.sock" or "ipv4:10.0.0.1:2379"
  std::string trusted;  // PEM; empty for no TLS
  std::string certificate;
  std::string key;
  std::string jwt_key;      // PEM; if it is set, calls are made as root, with a token that this key signs
  std::string token;        // or else with this one, from Users::authenticate()
  std::string server_name;  // that its certificate must have, if not the target's
};

struct Range {
  std::string key;       // the first; empty for the lowest
  std::string end;       // the first beyond; empty for no end
  int64_t revision = 0;  // 0 for the newest
  int64_t limit = 0;     // of keys in a page; 0 for none
  bool keys_only = false;
};

// The keys that begin with `prefix`.
Range range_of_prefix(const std::string& prefix);

struct Write {
  std::string key;
  std::optional<std::string> value;  // none deletes the key
  int64_t lease = 0;
  std::optional<int64_t> if_modified_at = {};  // else the transaction fails with Conflict; 0 if the key must be absent
};

struct Connection;

// Blocking calls to one member, each within its `limit`. Safe to use from any thread.
//
// Errors are Timeout, NotReady (etcd asks for patience), IsLearner, Unauthorized, Compacted,
// FutureRevision, NoSpace, Corrupt, MemberNotFound, PeerUrlExists, NotLearner, DowngradeInProgress,
// NoDowngrade, LeaseExists, LeaseNotFound, NoSuchUser, NoSuchRole, TooLarge, Unimplemented, InvalidKey
// (`jwt_key`), or else EtcdError.
class Client {
 public:
  explicit Client(const Endpoint& endpoint);
  ~Client();

  // Linearizable. Fails at once on a member that knows no leader.
  Result<std::optional<std::string>> get(const std::string& key, Duration limit) const;
  Status put(const std::string& key, const std::string& value, Duration limit) const;
  // Returns when the old revisions are gone from this member.
  Status compact(int64_t revision, Duration limit) const;

  // These three are linearizable.
  Result<Position> position(Duration limit) const;
  Result<Page> range(const Range& range, Duration limit) const;
  Result<int64_t> count_keys(int64_t revision, Duration limit) const;
  // One transaction, whose revision it returns. By default etcd takes 128 writes and 1.5 MiB, and no key twice.
  Result<int64_t> apply(std::span<const Write> writes, Duration limit) const;
  Status grant_lease(int64_t id, int64_t seconds, Duration limit) const;
  // Nothing if it has ended or never was.
  Result<std::optional<Lease>> lease(int64_t id, Duration limit) const;
  // In seconds, and 0 likewise. The calls go side by side, since each may wait for a round of the leader's.
  Result<std::vector<int64_t>> granted_ttls(std::span<const int64_t> ids, Duration limit) const;
  // Writes nothing to etcd's log. Only for a target that is a Unix socket.
  Result<AuthState> auth_state(Duration limit) const;
  // Likewise.
  Result<std::string> metrics(Duration limit) const;
  // As of the last read, at no cost where auth has never been seen on.
  [[nodiscard]] bool has_met_auth(Duration limit) const;

  // As this member knows them, which is current only after a linearizable read.
  Result<std::vector<Member>> members(Duration limit) const;
  Status add_learner(const std::string& peer_url, Duration limit) const;
  Status promote(uint64_t id, Duration limit) const;
  Status remove(uint64_t id, Duration limit) const;
  Status update_peer_url(uint64_t id, const std::string& peer_url, Duration limit) const;

  // Unlike the others, waits for a connection.
  Result<MemberStatus> status(Duration limit) const;
  // Nothing until the members have agreed on one. Only for a target that is a Unix socket.
  Result<std::optional<Series>> cluster_version(Duration limit) const;
  Status move_leader(uint64_t to, Duration limit) const;
  Status defragment(Duration limit) const;
  Result<Hash> hash(int64_t revision, Duration limit) const;
  Status raise(const Alarm& alarm, Duration limit) const;
  Status disarm(const Alarm& alarm, Duration limit) const;
  Status enable_downgrade(const std::string& version, Duration limit) const;
  Status cancel_downgrade(Duration limit) const;
  // Writes what `etcdctl snapshot save` would, and finishes `sink` only if the trailing SHA-256 fits. Also fails as
  // `sink` does, or with DamagedSnapshot or Cancelled.
  Status snapshot(Sink& sink, Duration silence_limit, const std::stop_token& stop = {}) const;

 private:
  friend class Watch;
  friend class Users;
  std::unique_ptr<Connection> connection_;
};

}  // namespace quorate::etcd
