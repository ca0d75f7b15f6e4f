#include "cli/diagnosis.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lib/base/format.h"

namespace quorate::cli {
namespace {

using testing::ElementsAre;

// Three members that are well. The first leads.
Examination well() {
  Examination examination{.command_tail = "demo"};
  examination.cluster.spec.backup.emplace();
  examination.cluster.status.conditions = {{"QuorumReached", api::Truth::True}};
  for (int index = 0; index < 3; ++index) {
    api::EtcdMember& member = examination.members.emplace_back().member;
    member.metadata.name = format("demo-{}", index);
    member.status = {.id = format("a{}", index),
                     .role = index == 0 ? api::MemberRole::Leader : api::MemberRole::Follower,
                     .state = api::MemberState::Serving};
  }
  return examination;
}

std::string reads(double seconds) {
  return format("quorate_agent_reads_total 10\nquorate_agent_read_seconds_total {}\n", 10 * seconds);
}

std::string histogram(std::string_view name, double bound, std::string_view label = "") {
  return format("{0}_bucket{{{2}le=\"{1}\"}} 100\n{0}_count{{{2}}} 100\n", name, bound, label);
}

std::vector<std::string> problems_of(const Examination& examination) {
  std::vector<std::string> problems;
  for (const Finding& it : diagnose(examination)) problems.push_back(it.problem);
  return problems;
}

TEST(Diagnosis, FindsNothingInAClusterThatIsWell) {
  Examination examination = well();
  for (Examined& it : examination.members)
    it.after = metrics::Scrape(reads(0.002) + histogram("etcd_disk_wal_fsync_duration_seconds", 0.008));
  EXPECT_THAT(problems_of(examination), ElementsAre());
}

TEST(Diagnosis, BlamesTheLeaderAloneForReadsThatAllWaitForIt) {
  Examination examination = well();
  for (Examined& it : examination.members) it.after = metrics::Scrape(reads(0.4));
  EXPECT_THAT(problems_of(examination), ElementsAre("demo-0, the leader, answers slowly"));
}

TEST(Diagnosis, BlamesOnlyTheMemberThatIsFarFromEveryOther) {
  Examination examination = well();
  const auto trip = [](const char* to, double bound) {
    return histogram("etcd_network_peer_round_trip_time_seconds", bound, format("To=\"{}\",", to));
  };
  examination.members[0].after = metrics::Scrape(trip("a1", 0.001) + trip("a2", 0.4));
  examination.members[1].after = metrics::Scrape(trip("a0", 0.001) + trip("a2", 0.4));
  examination.members[2].after = metrics::Scrape(trip("a0", 0.4) + trip("a1", 0.4));
  EXPECT_THAT(problems_of(examination), ElementsAre("demo-2 is far from its peers"));
}

TEST(Diagnosis, PutsCausesBeforeWhatTheyCause) {
  Examination examination = well();
  examination.cluster.spec.backup.reset();
  examination.members[0].member.status.db_size = 1 << 30;
  examination.members[0].after =
      metrics::Scrape("etcd_server_leader_changes_seen_total 9\nprocess_start_time_seconds 0\n");
  examination.members[1].after =
      metrics::Scrape(histogram("etcd_disk_wal_fsync_duration_seconds", 0.128) +
                      "quorate_agent_memory_held_bytes 95\nquorate_agent_memory_limit_bytes 100\n");
  examination.members[2].before = examination.members[2].after =
      metrics::Scrape("etcd_debugging_mvcc_slow_watcher_total 3\n");
  EXPECT_THAT(problems_of(examination), ElementsAre("demo-1 is short of memory", "demo-1 has a slow disk",
                                                    "The leader keeps changing", "demo-2 has watchers that fall behind",
                                                    "The cluster is not backed up", "The database is fragmented"));
}

TEST(Diagnosis, SumsSlowRequestsByCallerAndLeavesTheirKeysOut) {
  Examination examination = well();
  const auto line = [](const char* remote, const char* took) {
    return format(
        R"({{"level":"warn","msg":"request stats","time spent":"{}","remote":"{}","response type":"/etcdserverpb.KV/Range",)"
        R"("request size":40,"response size":5242880,"request content":"key:\"/private\""}})"
        "\n",
        took, remote);
  };
  read_slow_requests(line("10.0.0.7:4001", "1.5s") + "not JSON: \"request stats\"\n" +
                         line("10.0.0.7:4002", "300.25ms") + line("@", "9s"),
                     examination.slow_requests);
  const std::vector<Finding> findings = diagnose(examination);
  ASSERT_EQ(findings.size(), 1);
  EXPECT_EQ(findings[0].evidence, "2 Range from 10.0.0.7, up to 1s500ms and 5.0Mi");
}

}  // namespace
}  // namespace quorate::cli
