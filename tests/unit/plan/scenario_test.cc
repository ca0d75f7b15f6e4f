#include "unit/plan/scenario.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

// Each file in scenarios/ is one cluster's story, in blocks: lines for Scenario::run, "----", and what they print, up
// to an empty line. With QUORATE_REWRITE_SCENARIOS set, the files are rewritten with what is printed now.
namespace quorate::sim {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolder = "tests/unit/plan/scenarios";

std::vector<std::string> scenario_names() {
  std::vector<std::string> names;
  for (const auto& entry : fs::directory_iterator(kFolder)) names.push_back(entry.path().stem());
  std::ranges::sort(names);
  return names;
}

class Transcript : public testing::TestWithParam<std::string> {};

TEST_P(Transcript, IsAsWritten) {
  const std::string path = format("{}/{}.txt", kFolder, GetParam());
  std::ifstream file(path);
  Scenario scenario;
  std::string written;
  std::string actual;
  std::string input;
  bool is_output = false;
  for (std::string line; std::getline(file, line);) {
    written += line + "\n";
    is_output = is_output && !line.empty();
    if (is_output) continue;
    actual += line + "\n";
    is_output = line == "----";
    if (is_output) {
      actual += scenario.run(std::exchange(input, ""));
    } else {
      input += line + "\n";
    }
  }
  ASSERT_EQ(input, "") << "the last block has no ----";
  if (std::getenv("QUORATE_REWRITE_SCENARIOS") != nullptr) {
    std::ofstream(path) << actual;
  } else {
    EXPECT_EQ(written, actual);
  }
}

INSTANTIATE_TEST_SUITE_P(Scenarios, Transcript, testing::ValuesIn(scenario_names()),
                         [](const auto& it) { return it.param; });

TEST(Auth, ThatMustStayOnIsTurnedOnAfterARestoreOfDataWithoutIt) {
  Scenario scenario;
  scenario.run("backup on\nauth on\nadd-user shop\ncluster 1\nauth off\nsettle\ntask-restore other\nsettle");
  EXPECT_EQ(scenario.status().epoch, 2);
  EXPECT_TRUE(scenario.world.etcd.auth_enabled);
}

// Makes the change once for each call of the operator's, which dies in place of that call.
template <typename Check>
void with_a_death_at_every_call(const std::string& before, const std::string& change, Check check) {
  for (int call = 0;; ++call) {
    SCOPED_TRACE(format("the operator dies at call {}", call));
    Scenario scenario;
    scenario.run(before);
    scenario.reconciler.fatal_call = scenario.reconciler.calls + call;
    scenario.run(change + "\nsettle");
    ASSERT_EQ(difference_from(scenario.world, scenario.world.manifest), std::nullopt);
    check(scenario);
    if (scenario.reconciler.calls > scenario.reconciler.fatal_call) continue;
    EXPECT_GT(call, 10);
    return;
  }
}

TEST(OperatorDeath, ALoneMemberGoesToTlsAndThreeWithExactlyOneRestart) {
  with_a_death_at_every_call("peer-tls off\ncluster 1", "peer-tls on\nreplicas 3",
                             [](const Scenario& it) { EXPECT_EQ(it.world.sites.at(0).etcd_starts, 2); });
}

TEST(OperatorDeath, CreationMakesOnlyTheMembersAskedFor) {
  with_a_death_at_every_call("", "apply", [](const Scenario& it) { EXPECT_EQ(it.status().next_ordinal, 3); });
}

TEST(OperatorDeath, ARestartTaskRestartsEachMemberOnce) {
  with_a_death_at_every_call("cluster 3", "task-restart", [](const Scenario& it) {
    EXPECT_EQ(it.world.tasks.at(0).status.state, api::TaskState::Succeeded);
    for (const auto& [ordinal, site] : it.world.sites) EXPECT_EQ(site.etcd_starts, 2);
  });
}

TEST(OperatorDeath, ALostDiskIsSetAsideAndReplacedOnce) {
  with_a_death_at_every_call("cluster 3", "lose-log demo-1", [](const Scenario& it) {
    EXPECT_TRUE(it.world.sites.at(1).claim->set_aside);
    EXPECT_EQ(it.status().next_ordinal, 4);
  });
}

}  // namespace
}  // namespace quorate::sim
