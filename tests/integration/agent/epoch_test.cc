#include "integration/agent/cluster.h"

namespace quorate::test {
namespace {

namespace fs = std::filesystem;
using JobState = api::JobReport::State;

api::Job salvage(const Member& member, const std::string& request) {
  return {.request = request,
          .salvages = true,
          .data_directory = "data-" + request,
          .etcd_name = member.assignment.etcd_name,
          .peer_url = member.peer_url(),
          .cluster_token = request};
}

void fence(const Member& member, const std::string& request) {
  must(member.connection().instruct(api::Fence{request, member.assignment.epoch}));
  AWAIT(member, r.fence == request && !r.running);
}

api::JobReport run(const Member& member, const api::Job& job) {
  must(member.connection().instruct(api::StartJob{job}));
  return *AWAIT(member, r.job && r.job->request == job.request && r.job->state != JobState::Running).job;
}

void begin_epoch(Member& member, const std::string& request) {
  ++member.assignment.epoch;
  member.assignment.data_directory = "data-" + request;
  member.authorization(Authorization::Prepared, "");
  member.await(EtcdState::Serving);
}

TEST_F(Cluster, AFenceOutlastsTheAgentAndOnlyItsOwnRequestLiftsIt) {
  Member& member = found(1);
  member.put("key", "value");
  EXPECT_EQ(code_of(member.connection().instruct(api::StartJob{salvage(member, "one")})), "AgentRefused");
  fence(member, "one");
  member.kill_agent();
  member.start_agent();
  must(member.connection().instruct(api::Unfence{"another"}));
  member.assign(true);
  EXPECT_EQ(member.report().starts, 0);
  EXPECT_EQ(member.report().last_error, "it is fenced for a restore or a recovery");

  must(member.connection().instruct(api::Unfence{"one"}));
  EXPECT_EQ(member.get("key"), "value");
  must(member.connection().instruct(api::Fence{"one", 1}));
  EXPECT_EQ(member.report().fence, "") << "a call that arrived late fenced it again";
}

TEST_F(Cluster, ADroppedJobLeavesOnlyWhatWasThere) {
  Member& member = found(1);
  member.put("key", "value");
  fence(member, "one");
  ASSERT_EQ(run(member, salvage(member, "one")).state, JobState::Succeeded);
  must(member.connection().instruct(api::DropJob{"one"}));

  api::Assignment restored = member.assignment;
  restored.data_directory = "data-one";
  restored.authorization = {Authorization::Prepared, member.report().volume_id, "", "one"};
  EXPECT_EQ(code_of(member.connection().assign(restored, true)), "AgentRefused");
  std::set<std::string> entries;
  for (const auto& entry : fs::directory_iterator(member.volume())) entries.insert(entry.path().filename());
  EXPECT_EQ(entries, (std::set<std::string>{"data", "quorate.json"}));
  must(member.connection().instruct(api::Unfence{"one"}));
  EXPECT_EQ(member.get("key"), "value");
}

TEST_P(EveryEtcd, ASurvivorBeginsANewEpochAloneAndKeepsTheDataOfTheLastOne) {
  Member& member = found(3, kMutualTls);
  member.put("key", "value");
  const api::Report before = member.report();
  members[1].kill_agent();
  members[2].kill_agent();
  fence(member, "one");
  const api::JobReport outcome = run(member, salvage(member, "one"));
  ASSERT_EQ(outcome.state, JobState::Succeeded) << outcome.message;
  EXPECT_EQ(outcome.revision, before.revision);

  member.kill_agent();
  member.start_agent();
  EXPECT_EQ(member.report().job, outcome);
  begin_epoch(member, "one");
  must(member.connection().instruct(api::Fence{"late", 1}));
  const api::Report after = member.report();
  EXPECT_EQ(member.get("key"), "value");
  EXPECT_EQ(after.fence, "");
  EXPECT_EQ(after.membership.size(), 1U);
  EXPECT_NE(after.cluster_id, before.cluster_id);
  EXPECT_EQ(after.revision, outcome.served_revision);
  EXPECT_TRUE(fs::exists(member.volume() + "/data/member/snap/db"));

  fence(member, "two");
  ASSERT_EQ(run(member, salvage(member, "two")).state, JobState::Succeeded);
  begin_epoch(member, "two");
  EXPECT_EQ(member.get("key"), "value");
  EXPECT_TRUE(fs::exists(member.volume() + "/data-one/member/snap/db"));
  EXPECT_FALSE(fs::exists(member.volume() + "/data"));
}

}  // namespace
}  // namespace quorate::test
