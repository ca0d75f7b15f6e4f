#include <algorithm>

#include "integration/agent/cluster.h"
#include "lib/base/format.h"

namespace quorate::test {
namespace {

bool all_named(const api::Report& report, size_t size) {
  return report.membership.size() == size && std::ranges::count(report.membership, "", &api::Peer::name) == 0;
}

TEST_F(Cluster, AMemberServesAtAnIpv6Address) {
  Member& member = members.emplace_back("demo-0", "::1", build().etcd, authorities);
  member.assignment.config = kMutualTls;
  member.certify(api::Side::Client);
  member.certify(api::Side::Peer);
  member.authorization(api::StartAuthorization::Kind::Found, "demo-0=" + member.peer_url());
  EXPECT_TRUE(member.await(EtcdState::Serving).membership.at(0).peer_url.starts_with("https://[::1]:"));
  member.put("key", "value");
  eventually([&] { return member.probe("/readyz") == 200 ? Status() : Error{Code::Timeout, "probe", "not ready"}; });
}

TEST_P(EveryEtcd, FoundersAgreeAndStayAliveWithoutQuorum) {
  Member& first = found(3, kMutualTls);
  const api::Report report = AWAIT(first, all_named(r, 3) && !r.cluster_version.empty());
  EXPECT_TRUE(build().version.starts_with(report.cluster_version + "."));
  EXPECT_GT(report.db_size, 0);
  for (const Member& member : members) {
    EXPECT_EQ(AWAIT(member, r.membership == report.membership).cluster_id, report.cluster_id);
    EXPECT_EQ(member.report().starts, 1) << member.report().last_error;
  }
  eventually([&] { return first.probe("/readyz") == 200 ? Status() : Error{Code::Timeout, "probe", "not ready"}; });
  first.put("key", "value");

  members[1].kill_agent();
  members[2].kill_agent();
  EXPECT_TRUE(first.await(EtcdState::WaitingForQuorum).membership.empty());
  EXPECT_EQ(first.probe("/livez"), 200);
  EXPECT_EQ(first.probe("/readyz"), 503);
  EXPECT_EQ(code_of(first.connection().run(api::RemoveMember{report.id})), "EtcdNotReady");

  // Started without quorum, etcd answers no call at all.
  first.stop_agent();
  first.start_agent();
  const api::Report alone = first.await(EtcdState::WaitingForQuorum);
  EXPECT_EQ(alone.id, report.id);
  EXPECT_EQ(alone.crashes, 0);
  EXPECT_EQ(first.probe("/livez"), 200);

  members[1].start_agent();
  first.await(EtcdState::Serving);
  EXPECT_EQ(first.get("key"), "value");
}

TEST_P(EveryEtcd, ALearnerJoinsIsPromotedAndLeaves) {
  Member& first = found(1, kMutualTls);
  first.put("key", "value");
  Member& second = add(kMutualTls);
  must(first.run(api::AddLearner{second.peer_url()}));
  const api::Report added = AWAIT(first, r.membership.size() == 2);
  const api::Peer learner = *std::ranges::find_if(added.membership, &api::Peer::learner);
  const std::string elsewhere = "https://" + second.assignment.address + ":1";
  EXPECT_EQ(learner.name, "");
  EXPECT_EQ(code_of(first.connection().run(api::PromoteLearner{learner.id})), "EtcdNotReady");
  EXPECT_EQ(code_of(first.run(api::UpdatePeerUrl{learner.id, elsewhere})), "AgentRefused");
  EXPECT_EQ(code_of(first.run(api::AddLearner{elsewhere})), "EtcdError");

  join(first, second);
  EXPECT_EQ(second.report().id, learner.id);
  EXPECT_EQ(second.probe("/readyz"), 503);
  EXPECT_EQ(code_of(second.connection().run(api::PromoteLearner{learner.id})), "EtcdNotReady");
  promote(first, second);
  EXPECT_EQ(code_of(first.run(api::PromoteLearner{learner.id})), "ok");
  EXPECT_EQ(second.get("key"), "value");

  // A follower passes the promotion on to the leader.
  Member& third = add(kMutualTls);
  make_leader(first);
  join(second, third);
  promote(second, third);

  const api::MemberId leaver = third.report().id;
  must(first.run(api::RemoveMember{leaver}));
  EXPECT_EQ(code_of(first.run(api::RemoveMember{leaver})), "ok");
  EXPECT_EQ(code_of(first.run(api::PromoteLearner{leaver})), "EtcdError");
  AWAIT(first, all_named(r, 2));
  AWAIT(third, r.state == EtcdState::Crashing && r.last_error.ends_with("permanently removed from the cluster"));
}

TEST_P(EveryEtcd, AMemberThatLostItsVolumeIsReplacedAtTheSameAddress) {
  Member& first = found(3);
  Member& lost = members[2];
  const api::MemberId old_id = lost.report().id;
  first.put("key", "value");
  lost.stop_agent();
  std::filesystem::remove_all(lost.volume());
  std::filesystem::create_directory(lost.volume());
  lost.start_agent();

  must(first.run(api::RemoveMember{old_id}));
  join(first, lost);
  promote(first, lost);
  EXPECT_NE(lost.report().id, old_id);
  EXPECT_EQ(lost.get("key"), "value");
}

TEST_P(EveryEtcd, AConfigWaitsForARestartBeforeWhichTheLeaderHandsOver) {
  // So that a busy machine does not move leadership by itself.
  const api::EtcdConfig patient{.flags = {{"election-timeout", "3000"}}, .client_plain = true};
  Member& first = found(3, patient);
  make_leader(first);
  EXPECT_EQ(code_of(members[1].run(api::MoveLeader{first.report().id})), "ok");
  first.assignment.config.flags["snapshot-count"] = "500";
  first.assign();
  EXPECT_EQ(first.report().assigned, first.assignment.config);
  EXPECT_EQ(first.report().running, patient);

  const size_t earlier = first.log().size();
  restart(first);
  first.assign(true);
  EXPECT_EQ(first.report().starts, 2);
  EXPECT_EQ(first.report().crashes, 0);
  const std::string log = first.log().substr(earlier);
  EXPECT_LT(log.find("leadership transfer starting"), log.find("received signal"));
}

TEST_F(Cluster, AMemberCarriesItsDataThroughEveryUpgrade) {
  Member& member = add(kMutualTls);
  for (const Build& next : etcd_builds()) {
    member.stop_agent();
    member.executable = next.etcd;
    member.start_agent();
    member.authorization(Authorization::Found, "demo-0=" + member.peer_url());
    AWAIT(member, r.version == next.version && next.version.starts_with(r.cluster_version + "."));
    member.put(next.version, "written");
  }
  for (const Build& past : etcd_builds()) EXPECT_EQ(member.get(past.version), "written");
}

// 0 if there is none.
uint64_t last_raft_snapshot(const Member& member) {
  uint64_t last = 0;
  for (const auto& file : std::filesystem::directory_iterator(member.volume() + "/data/member/snap")) {
    const std::string name = file.path().filename();
    if (name.ends_with(".snap")) last = std::max<uint64_t>(last, std::stoull(name.substr(17), nullptr, 16));
  }
  return last;
}

TEST_F(Cluster, AnotherMinorVersionLeavesNoOlderEntryToReplay) {
  const Build& oldest = etcd_builds().front();
  const auto next = std::ranges::find_if(
      etcd_builds(), [&](const Build& it) { return !it.version.starts_with(oldest.version.substr(0, 4)); });
  if (next == etcd_builds().end()) GTEST_SKIP() << "all builds are of one minor version";
  const auto move_to = [](Member& member, const Build& build) {
    member.stop_agent();
    member.executable = build.etcd;
    member.start_agent();
  };
  std::vector<std::string> founders;
  for (int count = 0; count < 3; ++count) {
    move_to(add(), oldest);
    founders.push_back(members.back().assignment.etcd_name + "=" + members.back().peer_url());
  }
  for (const Member& member : members) member.authorization(Authorization::Found, quorate::join(founders, ","));
  for (const Member& member : members) EXPECT_EQ(member.await(EtcdState::Serving).starts, 1);

  // The snapshot does not keep an upgrade from being taken back.
  for (const Build& build : {*next, oldest}) {
    move_to(members.front(), build);
    EXPECT_EQ(members.front().await(EtcdState::Serving).crashes, 0);
  }

  for (Member& member : members) {
    member.put("key", "before");
    const uint64_t logged = member.report().applied_index;
    move_to(member, *next);
    EXPECT_EQ(member.await(EtcdState::Serving).crashes, 0);
    const uint64_t snapshot = last_raft_snapshot(member);
    EXPECT_GE(snapshot, logged);
    EXPECT_EQ(member.get("key"), "before");

    // From then on, snapshots are as rare as ever.
    for (int count = 0; count < 10; ++count) member.put("key", "after");
    move_to(member, *next);
    EXPECT_EQ(member.await(EtcdState::Serving).starts, 1);
    EXPECT_EQ(last_raft_snapshot(member), snapshot);
  }
}

}  // namespace
}  // namespace quorate::test
