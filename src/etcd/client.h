#pragma once

#include <memory>

#include "base/result.h"
#include "base/time.h"
#include "etcd/answers.h"

namespace quorate::etcd {

struct Endpoint {
  std::string target;   // in gRPC's syntax, such as "unix:/run/etcd.sock" or "ipv4:10.0.0.1:2379"
  std::string trusted;  // PEM; empty for no TLS
  std::string certificate;
  std::string key;
};

// Blocking calls to one member, each within its `limit`. Safe to use from any thread.
//
// Errors are "Timeout", "NotReady" (etcd asks for patience), "IsLearner", "Unauthorized", "Compacted",
// "FutureRevision", "NoSpace", "Corrupt", "MemberNotFound", "PeerUrlExists", "NotLearner", "DowngradeInProgress",
// "NoDowngrade", "Unimplemented", or else "EtcdError".
class Client {
 public:
  explicit Client(const Endpoint& endpoint);
  ~Client();

  // Linearizable. Fails at once on a member that knows no leader.
  Result<std::optional<std::string>> get(const std::string& key, Duration limit) const;
  Status put(const std::string& key, const std::string& value, Duration limit) const;
  // Returns when the old revisions are gone from this member.
  Status compact(int64_t revision, Duration limit) const;

  // As this member knows them, which is current only after a linearizable read.
  Result<std::vector<Member>> members(Duration limit) const;
  Status add_learner(const std::string& peer_url, Duration limit) const;
  Status promote(uint64_t id, Duration limit) const;
  Status remove(uint64_t id, Duration limit) const;
  Status update_peer_url(uint64_t id, const std::string& peer_url, Duration limit) const;

  // Unlike the others, waits for a connection.
  Result<MemberStatus> status(Duration limit) const;
  Status move_leader(uint64_t to, Duration limit) const;
  Status defragment(Duration limit) const;
  Result<Hash> hash(int64_t revision, Duration limit) const;
  Status raise(const Alarm& alarm, Duration limit) const;
  Status disarm(const Alarm& alarm, Duration limit) const;
  Status enable_downgrade(const std::string& version, Duration limit) const;
  Status cancel_downgrade(Duration limit) const;

 private:
  struct Stubs;
  std::unique_ptr<Stubs> stubs_;
};

}  // namespace quorate::etcd
