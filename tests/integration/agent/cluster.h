#pragma once

#include <gtest/gtest.h>

#include <deque>

#include "integration/agent/member.h"

namespace quorate::test {

using api::DataState;
using api::EtcdState;
using api::Side;
using Authorization = api::StartAuthorization::Kind;

struct Build {
  std::string etcd;
  std::string version;
};

inline void PrintTo(const Build& build, std::ostream* out) { *out << build.etcd; }

// The lab's builds of etcd and those in $KUBELAB_ETCD_BUILDS, oldest first.
const std::vector<Build>& etcd_builds();

inline const api::EtcdConfig kPlain{.client_plain = true};
inline const api::EtcdConfig kMutualTls{.peer_tls = true,
                                        .peer_trust = {"peer"},
                                        .client_tls = true,
                                        .advertises_client_tls = true,
                                        .requires_client_certificate = true,
                                        .client_trust = {"client"}};

// Plays the operator. Each test ends with a search of every log for keys and tokens.
class Cluster : public testing::Test {
 protected:
  void TearDown() override;
  [[nodiscard]] virtual const Build& build() const;

  // An agent on a blank volume, with the certificates that `config` needs and no assignment yet.
  Member& add(const api::EtcdConfig& config = kPlain);
  // Returns the first member, once all serve.
  Member& found(int size, const api::EtcdConfig& config = kPlain);
  // Adds and starts a learner.
  void join(const Member& voter, const Member& learner);
  void promote(const Member& voter, const Member& learner);
  void make_leader(const Member& member);
  // Restarts etcd with the member's assignment, and waits until it serves.
  static void restart(const Member& member);

  Authorities authorities;
  std::deque<Member> members;
};

// For what depends on etcd's behaviour: runs once for each build.
class EveryEtcd : public Cluster, public testing::WithParamInterface<Build> {
 protected:
  [[nodiscard]] const Build& build() const override { return GetParam(); }
};

}  // namespace quorate::test
