#include <csignal>

#include "integration/agent/cluster.h"

namespace quorate::test {
namespace {

namespace fs = std::filesystem;

bool mentions(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

TEST_F(Cluster, ABlankVolumeNeverStartsEtcdWithoutItsOwnAuthorization) {
  Member& member = add();
  const api::Report first = member.report();
  EXPECT_EQ(first.version, build().version);
  EXPECT_GT(first.disk_free, 0);

  member.assign(true);
  api::Assignment misdirected = member.assignment;
  misdirected.authorization = {Authorization::Found, "another-volume", "demo-0=" + member.peer_url(), "token"};
  EXPECT_EQ(code_of(member.connection().assign(misdirected, true)), "AgentRefused");
  EXPECT_EQ(code_of(member.connection().run(api::Compact{1})), "EtcdNotReady");
  EXPECT_EQ(member.report().starts, 0);

  member.kill_agent();
  member.start_agent();
  const api::Report later = member.report();
  EXPECT_EQ(later.volume_id, first.volume_id);
  EXPECT_EQ(later.assigned, kPlain);
  EXPECT_EQ(later.data, DataState::Blank);
  EXPECT_EQ(later.state, EtcdState::Stopped);
  EXPECT_EQ(later.starts, 0);
  EXPECT_EQ(later.last_error, "it has no data yet, and waits to be added to etcd");
  EXPECT_EQ(member.probe("/livez"), 200);
  EXPECT_EQ(member.probe("/readyz"), 503);
}

TEST_F(Cluster, AnotherMembersVolumeIsLeftUntouched) {
  Member& member = add();
  member.stop_agent();
  const std::string record = must(read_file(member.volume() + "/quorate.json"));
  member.assignment.etcd_name = "stranger";
  member.start_agent();
  EXPECT_EQ(member.report().data, DataState::Foreign);
  EXPECT_EQ(member.report().last_error, "the volume belongs to member demo-0 of test/demo");
  EXPECT_EQ(code_of(member.connection().assign(member.assignment, true)), "AgentRefused");
  EXPECT_EQ(code_of(member.connection().signing_request(Side::Peer)), "AgentRefused");
  EXPECT_EQ(must(read_file(member.volume() + "/quorate.json")), record);
}

TEST_F(Cluster, AnImageWithoutEtcdIsReported) {
  Member& member = add();
  member.stop_agent();
  member.executable = "no-such-etcd";
  member.start_agent();
  EXPECT_EQ(member.report().last_error,
            "find no-such-etcd: there is no such program on PATH, in /usr/local/bin or in /usr/bin");
}

TEST_F(Cluster, ALostLogStopsEtcdForGood) {
  Member& member = found(1);
  fs::rename(member.volume() + "/data", member.volume() + "/gone");
  fs::remove(member.volume() + "/quorate.json");
  AWAIT(member, r.data == DataState::Lost && r.state == EtcdState::Stopped && !r.running);

  member.kill_agent();
  member.start_agent();
  member.authorization(Authorization::Found, "demo-0=" + member.peer_url());
  const api::Report report = member.report();
  EXPECT_EQ(report.data, DataState::Lost);
  EXPECT_NE(report.id, api::MemberId::None);
  EXPECT_EQ(report.authorization, std::nullopt);
  EXPECT_EQ(report.starts, 0);
}

TEST_F(Cluster, AWipedVolumeRefusesTheAuthorizationThatItOnceUsed) {
  Member& member = found(1);
  member.assignment.authorization = {Authorization::Found, member.report().volume_id, "demo-0=" + member.peer_url(),
                                     "token"};
  member.stop_agent();
  fs::remove_all(member.volume());
  fs::create_directory(member.volume());
  member.start_agent();
  EXPECT_EQ(code_of(member.connection().assign(member.assignment, true)), "AgentRefused");
  EXPECT_EQ(member.report().data, DataState::Blank);
  EXPECT_EQ(member.report().starts, 0);
}

TEST_P(EveryEtcd, AMemberReturnsByItselfAfterEtcdOrItsAgentEnds) {
  Member& member = found(1, kMutualTls);
  const api::Report first = member.report();
  EXPECT_EQ(first.data, DataState::Present);
  EXPECT_EQ(first.authorization, std::nullopt);
  EXPECT_EQ(first.starts, 1);
  member.put("key", "value");

  member.signal_etcd(SIGKILL);
  const api::Report crashed = AWAIT(member, r.starts == 2 && r.state == EtcdState::Serving);
  EXPECT_EQ(crashed.crashes, 1);
  EXPECT_EQ(crashed.last_error, "etcd was killed by signal 9");

  EXPECT_EQ(member.stop_agent(), "exited with status 0");
  member.start_agent();
  member.await(EtcdState::Serving);
  member.kill_agent();
  member.start_agent();
  EXPECT_EQ(member.await(EtcdState::Serving).id, first.id);
  EXPECT_EQ(member.get("key"), "value");
}

TEST_P(EveryEtcd, AnAssignmentThatWasOvertakenRestartsNothing) {
  Member& member = found(1);
  const api::EtcdConfig first = member.assignment.config;
  api::Assignment late = member.assignment;
  late.config.restart_request = "late";
  member.assignment.config.restart_request = "newer";
  must(member.connection().assign(member.assignment, true, first));
  const int starts = AWAIT(member, r.state == EtcdState::Serving && r.running == r.assigned).starts;

  EXPECT_EQ(code_of(member.connection().assign(late, true, first)), "AgentRefused");
  must(member.connection().assign(member.assignment, true, first));
  EXPECT_EQ(member.connection().refresh()->starts, starts);
}

TEST_P(EveryEtcd, ABadFlagIsQuotedAndACorrectionStartsAtOnce) {
  Member& member = found(1);
  const std::vector<std::pair<std::map<std::string, std::string>, const char*>> mistakes{
      {{{"no-such-flag", "1"}}, "flag provided but not defined: -no-such-flag"},
      {{{"snapshot-count", "many"}}, "invalid value \"many\""},
      {{{"election-timeout", "100"}}, "should be at least as 5 times"},
      {{{"log-level", "loud"}}, "loud"},
  };
  for (const auto& [flags, words] : mistakes) {
    member.assignment.config.flags = flags;
    member.assign(true);
    const api::Report report = AWAIT(member, r.crashes >= 2);
    EXPECT_EQ(report.state, EtcdState::Crashing);
    EXPECT_PRED2(mentions, report.last_error, words);
    EXPECT_EQ(member.probe("/livez"), 200);
  }
  // In the spelling of 3.6.
  member.assignment.config.flags = {{"compaction-batch-limit", "500"}, {"feature-gates", "InitialCorruptCheck=true"}};
  member.assign();
  const api::Report report = member.await(EtcdState::Serving);
  EXPECT_EQ(report.crashes, 0);
  EXPECT_EQ(report.last_error, "");
}

TEST_P(EveryEtcd, CorruptDataIsACrashLoopWithEtcdsError) {
  Member& member = found(1);
  for (const char* file : {"/data/member/wal/0000000000000000-0000000000000000.wal", "/data/member/snap/db"}) {
    member.stop_agent();
    must(write_file_durably(member.volume() + file, std::string(1 << 16, '\x01')));
    member.start_agent();
    const api::Report report = AWAIT(member, r.crashes >= 2);
    EXPECT_EQ(report.state, EtcdState::Crashing);
    EXPECT_EQ(report.data, DataState::Present);
    EXPECT_FALSE(report.last_error.starts_with("etcd exited")) << file;
  }
}

TEST_F(Cluster, ASilentAgentsLastReportIsNotBelieved) {
  Member& member = found(1);
  member.signal_agent(SIGSTOP);
  await_failure(member.connection(), Code::AgentUnreachable);
  member.signal_agent(SIGCONT);
  EXPECT_EQ(member.await(EtcdState::Serving).starts, 1);
}

TEST_F(Cluster, AFrozenEtcdIsUnresponsiveButAlive) {
  Member& member = found(1);
  member.signal_etcd(SIGSTOP);
  member.await(EtcdState::Unresponsive);
  EXPECT_EQ(member.probe("/livez"), 200);
  EXPECT_EQ(member.probe("/readyz"), 503);
  member.assignment.config.restart_request = "thaw";
  restart(member);
  EXPECT_EQ(member.report().starts, 2);
}

}  // namespace
}  // namespace quorate::test
