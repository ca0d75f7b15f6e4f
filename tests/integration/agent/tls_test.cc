#include <openssl/ssl.h>

#include "integration/agent/cluster.h"
#include "lib/base/format.h"

namespace quorate::test {
namespace {

// The common name in the leaf that a listener presents.
std::string name_served_by(const Member& member, int port) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_client_method()), SSL_CTX_free);
  const std::unique_ptr<BIO, decltype(&BIO_free_all)> line(BIO_new_ssl_connect(context.get()), BIO_free_all);
  const std::string address = format("{}:{}", member.assignment.address, port);
  BIO_set_conn_hostname(line.get(), address.c_str());
  // Under TLS 1.2 this fails for want of a client certificate, but only after the server has shown its own.
  BIO_do_handshake(line.get());
  SSL* session = nullptr;
  BIO_get_ssl(line.get(), &session);
  X509* leaf = sk_X509_value(SSL_get_peer_cert_chain(session), 0);
  std::array<char, 64> name{};
  if (leaf != nullptr) X509_NAME_get_text_by_NID(X509_get_subject_name(leaf), NID_commonName, name.data(), name.size());
  return name.data();
}

void expect_served(const etcd::Endpoint& endpoint) {
  const etcd::Client client(endpoint);
  eventually([&] { return client.put("key", "value", 2s); });
}

bool refused(const etcd::Endpoint& endpoint) { return !etcd::Client(endpoint).put("key", "value", 1s); }

TEST_P(EveryEtcd, ClientsAreServedUnderExactlyTheAssignedSchemes) {
  Member& member = found(1);
  const etcd::Endpoint anonymous{member.tls().target, member.tls().trusted};
  api::EtcdConfig& config = member.assignment.config;
  expect_served(member.plain());
  EXPECT_TRUE(refused(member.tls()));

  config.client_tls = true;
  member.assign(true);
  EXPECT_EQ(member.report().running, kPlain);
  EXPECT_EQ(member.report().last_error, "the client certificate is missing");
  member.certify(Side::Client);
  AWAIT(member, r.running == config && r.state == EtcdState::Serving);
  expect_served(member.plain());
  expect_served(anonymous);

  config.requires_client_certificate = config.advertises_client_tls = true;
  restart(member);
  expect_served(member.plain());
  expect_served(member.tls());
  EXPECT_TRUE(refused(anonymous));

  config.client_plain = false;
  restart(member);
  expect_served(member.tls());
  EXPECT_TRUE(refused(member.plain()));
  const pki::KeyPair peer = make_caller(authorities.peer);
  EXPECT_TRUE(refused({anonymous.target, anonymous.trusted, peer.certificate, peer.key}));

  config.requires_client_certificate = false;
  restart(member);
  expect_served(anonymous);
  EXPECT_TRUE(refused(member.plain()));
}

TEST_P(EveryEtcd, BothSchemesAreServedAfterEveryStart) {
  Member& member = found(1, {.client_plain = true, .client_tls = true});
  for (int round = 0; round < 5; ++round) {
    member.assignment.config.restart_request = std::to_string(round);
    restart(member);
    expect_served(member.plain());
    expect_served(member.tls());
  }
  EXPECT_EQ(member.report().crashes, 0);
}

TEST_P(EveryEtcd, LeavesRenewWithNoRestart) {
  Member& member = found(1, kMutualTls);
  for (const auto& [side, port] : {std::pair(Side::Client, kClientPort), std::pair(Side::Peer, kPeerPort)}) {
    EXPECT_EQ(name_served_by(member, port), "member");
    member.certify(side, "renewed");
    EXPECT_EQ(name_served_by(member, port), "renewed");
  }
  const api::Report report = member.report();
  EXPECT_EQ(report.client_leaf.value().profile, "renewed");
  EXPECT_EQ(report.peer_leaf.value().profile, "renewed");
  EXPECT_EQ(report.starts, 1);
  expect_served(member.tls());
}

TEST_P(EveryEtcd, ProvidedCertificatesNeedNotNameTheCallersAddress) {
  std::vector<std::string> founders;
  for (Member* member : {&add(), &add()}) {
    member->assignment.config = kMutualTls;
    member->assignment.config.peer_skips_san_check = true;
    const pki::Profile profile{"given", {member->assignment.address}, true, true, wall_clock() - 1h, wall_clock() + 1h};
    for (const auto& [side, ca] :
         {std::pair(Side::Client, authorities.client), std::pair(Side::Peer, authorities.peer)}) {
      const pki::KeyPair pair = must(pki::issue(ca, profile));
      EXPECT_EQ(code_of(member->connection().install({.side = side, .serving_pem = pair.certificate})), "AgentRefused");
      must(member->connection().install({.side = side, .serving_pem = pair.certificate, .key_pem = pair.key}));
    }
    founders.push_back(member->assignment.etcd_name + "=" + member->peer_url());
  }
  for (const Member& member : members) member.authorization(Authorization::Found, quorate::join(founders, ","));
  members[0].put("key", "value");
  EXPECT_EQ(members[1].get("key"), "value");
}

TEST_P(EveryEtcd, ALoneMemberMovesToPeerTlsWithOneRestart) {
  Member& first = found(1);
  first.put("key", "value");
  first.certify(Side::Peer);
  first.assignment.config.peer_tls = true;
  first.assignment.config.peer_trust = {"peer"};
  // Each step twice, as by an operator that died after it.
  for (int round = 0; round < 2; ++round) must(first.run(api::UpdatePeerUrl{first.report().id, first.peer_url()}));
  for (int round = 0; round < 2; ++round) restart(first);

  const Member& second = add(first.assignment.config);
  join(first, second);
  promote(first, second);
  EXPECT_EQ(second.get("key"), "value");
  EXPECT_EQ(first.report().starts, 2);
}

TEST_P(EveryEtcd, ThreeMembersMoveToPeerTlsAndBackOneAtATime) {
  found(3, {.peer_trust = {"peer"}, .client_plain = true});
  for (const bool tls : {true, false}) {
    for (Member& member : members) {
      member.assignment.config.peer_tls = tls;
      must(member.run(api::UpdatePeerUrl{member.report().id, member.peer_url()}));
      restart(member);
      member.put("key", member.peer_url());
      for (const Member& reader : members) EXPECT_EQ(reader.get("key"), member.peer_url());
    }
  }
  for (const Member& member : members) EXPECT_EQ(member.report().starts, 3);
}

}  // namespace
}  // namespace quorate::test
