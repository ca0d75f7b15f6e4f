#include <csignal>

#include "api/version.h"
#include "integration/agent/cluster.h"
#include "lib/base/base64.h"
#include "lib/base/json.h"
#include "lib/etcd/users.h"
#include "support/lab_programs.h"

namespace quorate::test {
namespace {

TEST_P(EveryEtcd, AFullDatabaseIsCompactedDefragmentedAndDisarmed) {
  Member& member = found(1, {.flags = {{"quota-backend-bytes", "2000000"}}, .client_plain = true});
  const etcd::Client client(member.plain());
  eventually([&]() -> Status {
    if (client.put("key", std::string(200'000, 'x'), kPatience).failed_with(Code::NoSpace)) return {};
    return Error{Code::Timeout, "fill the database", "it has room"};
  });
  const api::Report full = AWAIT(member, !r.alarms.empty());
  EXPECT_EQ(full.alarms, (std::vector<api::Alarm>{{full.id, api::Alarm::Kind::NoSpace}}));
  EXPECT_EQ(full.state, EtcdState::Serving);
  EXPECT_EQ(member.probe("/livez"), 200);

  for (int round = 0; round < 2; ++round) must(member.run(api::Compact{full.revision}));
  EXPECT_EQ(code_of(member.run(api::Compact{full.revision + 100})), "EtcdError");
  must(member.run(api::Defragment{"request"}));
  const api::Report lean = member.report();
  EXPECT_LT(lean.db_size, 1'000'000);
  EXPECT_EQ(lean.last_defragmentation.value().revision, full.revision);
  must(member.run(api::Defragment{"request"}));
  for (int round = 0; round < 2; ++round) must(member.run(api::Disarm{full.alarms.at(0)}));
  EXPECT_TRUE(member.report().alarms.empty());
  member.put("key", "value");

  member.kill_agent();
  member.start_agent();
  EXPECT_EQ(member.report().compacted_revision, full.revision);
  EXPECT_EQ(member.report().last_defragmentation, lean.last_defragmentation);
}

TEST_P(EveryEtcd, MaintenanceAndMembershipGoOnOnceAuthIsTurnedOn) {
  Member& first = found(1);
  first.put("key", "value");
  first.etcdctl({"user", "add", "root:secret"});
  first.etcdctl({"user", "grant-role", "root", "root"});
  first.etcdctl({"auth", "enable"});
  ASSERT_EQ(code_of(etcd::Client(first.plain()).put("key", "other", kPatience)), "Unauthorized");

  const int64_t revision = AWAIT(first, r.state == EtcdState::Serving).revision;
  must(first.run(api::Compact{revision}));
  must(first.run(api::Defragment{"request"}));
  must(first.run(api::HashKeyspace{revision}));
  Member& second = add();
  join(first, second);
  promote(first, second);
  make_leader(second);
  must(second.run(api::RemoveMember{first.report().id}));
  AWAIT(second, r.membership.size() == 1);
}

TEST_P(EveryEtcd, MembersHashAlikeAndACorruptionAlarmIsReported) {
  Member& first = found(2);
  for (const char* value : {"1", "2", "3"}) first.put("key", value);
  const int64_t revision = first.report().revision;
  const auto hash_of = [](const Member& member, int64_t at) {
    must(member.run(api::HashKeyspace{at}));
    return member.report().hash.value();
  };
  must(first.run(api::Compact{revision - 1}));
  must(members[1].run(api::Compact{revision - 1}));
  EXPECT_EQ(hash_of(first, revision).value.value(), hash_of(members[1], revision).value);
  EXPECT_EQ(hash_of(first, revision).compact_revision, revision - 1);
  EXPECT_EQ(hash_of(first, 1).value, std::nullopt);
  EXPECT_EQ(hash_of(first, revision + 100).value, std::nullopt);

  const api::Alarm alarm{members[1].report().id, api::Alarm::Kind::Corrupt};
  const etcd::Client client(first.plain());
  eventually([&] { return client.raise({static_cast<uint64_t>(alarm.member), etcd::Alarm::Kind::Corrupt}, 2s); });
  for (const Member& member : members) AWAIT(member, r.alarms == std::vector{alarm});
  EXPECT_TRUE(hash_of(first, revision).value);
  must(first.run(api::Disarm{alarm}));
  AWAIT(members[1], r.state == EtcdState::Serving && r.alarms.empty());
}

TEST_P(EveryEtcd, ADowngradeIsEnabledAndCancelledWhereEtcdCan) {
  Member& member = found(1);
  const std::string series = AWAIT(member, !r.cluster_version.empty()).cluster_version;
  const api::EnableDowngrade enable{"3." + std::to_string(std::stoi(series.substr(2)) - 1)};
  EXPECT_EQ(code_of(member.run(api::EnableDowngrade{"3.1"})), "EtcdError");
  for (int round = 0; round < 2; ++round) EXPECT_EQ(code_of(member.run(enable)), series == "3.4" ? "EtcdError" : "ok");
  const auto told = [&](bool enabled) { return series >= "3.6" ? std::optional(enabled) : std::nullopt; };
  EXPECT_EQ(member.await(EtcdState::Serving).downgrade_enabled, told(true));
  for (int round = 0; round < 2; ++round) EXPECT_EQ(code_of(member.run(api::CancelDowngrade{})), "ok");
  EXPECT_EQ(member.await(EtcdState::Serving).downgrade_enabled, told(false));
  AWAIT(member, r.cluster_version == series && r.state == EtcdState::Serving);
}

// etcd answers such a cancel with OK.
TEST_P(EveryEtcd, ACancelThatFindsNoQuorumFails) {
  if (build().version < "3.6") GTEST_SKIP() << "it has no downgrade to rely on";
  Member& leader = found(2);
  make_leader(leader);
  const std::string series = AWAIT(leader, !r.cluster_version.empty()).cluster_version;
  must(leader.run(api::EnableDowngrade{"3." + std::to_string(std::stoi(series.substr(2)) - 1)}));
  members.back().signal_etcd(SIGSTOP);
  EXPECT_FALSE(leader.connection().run(api::CancelDowngrade{}).ok());
  members.back().signal_etcd(SIGCONT);
  must(leader.run(api::CancelDowngrade{}));
  EXPECT_EQ(leader.await(EtcdState::Serving).downgrade_enabled, false);
}

TEST_P(EveryEtcd, ATokenLastsAsLongAsTheFlagSays) {
  api::EtcdConfig config = kPlain;
  config.flags["auth-token-ttl"] = "7200";
  const Member& member = found(1, config);
  member.etcdctl({"user", "add", "root:secret"});
  member.etcdctl({"user", "grant-role", "root", "root"});
  member.etcdctl({"auth", "enable"});
  const etcd::Client client(member.plain());
  std::string claims = must(etcd::Users(client, kPatience).authenticate("root", "secret"));
  claims = claims.substr(claims.find('.') + 1, claims.rfind('.') - claims.find('.') - 1);
  claims.append((4 - claims.size() % 4) % 4, '=');
  const Time expires{std::chrono::seconds(json::integer(must(json::parse(must(base64_decode(claims)))), "/exp"))};
  EXPECT_GT(expires, wall_clock() + 1h);
  EXPECT_LE(expires, wall_clock() + 2h);
}

TEST_F(Cluster, EachEtcdSaysSoWhenItsDataIsOfTheNextMinorVersion) {
  for (size_t index = 1; index < kEachMinor.size(); ++index) {
    Member& member = add();
    const auto move_to = [&](const char* build) {
      member.stop_agent();
      member.executable = etcd_path(build);
      member.start_agent();
    };
    move_to(kEachMinor.at(index));
    member.authorization(Authorization::Found, member.assignment.etcd_name + "=" + member.peer_url());
    AWAIT(member, !r.cluster_version.empty() && (r.version < "3.6" || !r.storage_version.empty()));
    move_to(kEachMinor.at(index - 1));
    const std::string last_error = member.await(EtcdState::Crashing).last_error;
    EXPECT_TRUE(api::tells_of_newer_data(last_error)) << last_error;
    member.stop_agent();
  }
}

}  // namespace
}  // namespace quorate::test
