#include <gtest/gtest.h>

#include <algorithm>

#include "sim/history.h"

// A simulator that passes every planner proves nothing. Each planner here has one flaw, which must be caught.
namespace quorate::sim {
namespace {

using plan::Decision;
using plan::Observation;
using plan::Step;

constexpr uint64_t kMostHistories = 2000;

void expect_caught(int invariant, const std::string& words, const Planner& planner) {
  for (uint64_t seed = 1; seed <= kMostHistories; ++seed) {
    const std::optional<Violation> violation = run_history(seed, planner, false).violation;
    if (violation && violation->invariant == invariant && violation->what.find(words) != std::string::npos) return;
  }
  ADD_FAILURE() << "no history breaks invariant " << invariant << " with: " << words;
}

// The real planner, misled about what is there.
template <typename Mislead>
Planner misled(Mislead mislead) {
  return [mislead](const plan::PlanContext& cluster) {
    Observation seen = cluster.seen;
    mislead(seen);
    return plan::plan(plan::PlanContext(seen, cluster.now));
  };
}

// The real planner, with each action of one kind changed.
template <typename Action, typename Alter>
Planner altered(Alter alter) {
  return [alter](const plan::PlanContext& cluster) {
    Decision decision = plan::plan(cluster);
    if (Step* step = std::get_if<Step>(&decision)) {
      for (plan::Action& action : step->actions) {
        if (auto* it = std::get_if<Action>(&action)) alter(*it);
      }
    }
    return decision;
  };
}

template <typename Alter>
Planner misled_by_reports(Alter alter) {
  return misled([alter](Observation& seen) {
    for (plan::Member& member : seen.members) {
      if (member.report) alter(*member.report, member);
    }
  });
}

void pretend_that_all_serve(api::Report& report, plan::Member& member) {
  if (report.state == api::EtcdState::Starting && report.cluster_id != 0) report.state = api::EtcdState::Serving;
  member.host.ready = true;
}

TEST(Checker, CatchesASourceThatGoesOnAfterItsHandover) {
  expect_caught(15, "planned handover", [](const plan::PlanContext& cluster) -> Decision {
    const auto& handover = cluster.ledger.handover;
    if (!handover || handover->state != api::HandoverState::Fenced || cluster.reference_member() == nullptr)
      return plan::plan(cluster);
    if (cluster.alarms().empty()) return plan::Pass{};
    return Step{.actions = {plan::Run{cluster.reference_member()->name, api::Disarm{cluster.alarms().front()}}}};
  });
}

TEST(Checker, CatchesARollThatDoesNotWaitForTheLastMember) {
  expect_caught(1, "takes quorum", misled_by_reports(pretend_that_all_serve));
}

TEST(Checker, CatchesTwoDisruptionsThatQuorumSurvives) {
  expect_caught(2, "while another voter is down", misled_by_reports(pretend_that_all_serve));
}

TEST(Checker, CatchesABudgetThatProtectsNothing) {
  expect_caught(1, "the budget lets", [](const plan::PlanContext& cluster) -> Decision {
    Decision decision = plan::plan(cluster);
    if (Step* step = std::get_if<Step>(&decision)) step->actions.emplace_back(plan::SyncBudget{0});
    return decision;
  });
}

TEST(Checker, CatchesARestartOfTheLeader) {
  expect_caught(2, "disrupts the leader",
                misled_by_reports([](api::Report& report, plan::Member&) { report.leader = api::MemberId::None; }));
}

TEST(Checker, CatchesThePromotionOfALearnerThatDoesNotRun) {
  expect_caught(3, "is promoted", misled_by_reports([](api::Report& report, plan::Member& member) {
                  const bool starts = report.state == api::EtcdState::Starting && report.authorization;
                  if (starts && !member.spec.founder) report.state = api::EtcdState::Learning;
                  if (starts) report.data = api::DataState::Present;
                }));
}

TEST(Checker, CatchesAJoinerThatFoundsAClusterOfItsOwn) {
  expect_caught(4, "founds a second cluster", altered<plan::Assign>([](plan::Assign& it) {
                  if (it.assignment.authorization)
                    it.assignment.authorization->kind = api::StartAuthorization::Kind::Found;
                }));
}

TEST(Checker, CatchesABootstrapBesideRetainedVolumes) {
  expect_caught(4, "founds a second cluster", misled([](Observation& seen) { seen.retained.clear(); }));
}

TEST(Checker, CatchesAMemberThatIsStartedAgainOnAnEmptyDisk) {
  expect_caught(4, "under its old ID", misled_by_reports([](api::Report& report, plan::Member& member) {
                  if (!member.spec.volume_id.empty()) member.spec.volume_id = report.volume_id;
                }));
}

TEST(Checker, CatchesTheDeletionOfADoubtfulVolume) {
  expect_caught(5, "not set aside", altered<plan::ReleaseMember>([](auto& it) { it.set_aside = false; }));
}

TEST(Checker, CatchesAPurgeAgainstThePolicy) {
  expect_caught(5, "purged",
                misled([](Observation& seen) { seen.spec.deletion_policy = api::DeletionPolicy::Delete; }));
}

TEST(Checker, CatchesARecoveryThatAPartitionSetsOff) {
  expect_caught(4, "though quorum may return", misled([](Observation& seen) {
                  for (plan::Member& member : seen.members) {
                    if (member.report || !member.host.node_lost) continue;
                    member.host.vacated = true;
                    member.host.volume.state = plan::VolumeState::Doomed;
                    member.host.state = plan::HostState::Pending;
                  }
                }));
}

TEST(Checker, CatchesAnEpochThatBeginsWithNoFence) {
  expect_caught(4, "may still form a quorum", misled([](Observation& seen) {
                  const auto& restoration = seen.status.restoration;
                  if (!restoration || !restoration->is_open()) return;
                  for (plan::Member& member : seen.members) {
                    if (!member.report || member.name == restoration->member) continue;
                    member.report->fence = restoration->request;
                    if (restoration->state == api::RestorationState::Fencing) member.report->running.reset();
                  }
                }));
}

TEST(Checker, CatchesARevisionThatGoesBack) {
  expect_caught(6, "the revision goes back", altered<plan::Instruct>([](plan::Instruct& it) {
                  if (auto* start = std::get_if<api::StartJob>(&it.instruction)) start->job.highest_revision = 0;
                }));
}

TEST(Checker, CatchesAnEmptyClusterBesideItsBackup) {
  expect_caught(9, "starts empty", misled([](Observation& seen) { seen.spec.bootstrap = {.empty = api::Nothing{}}; }));
}

TEST(Checker, CatchesAnAlarmThatIsNeverCleared) {
  expect_caught(7, "an alarm is raised",
                misled_by_reports([](api::Report& report, plan::Member&) { report.alarms.clear(); }));
}

TEST(Checker, CatchesDataThatIsNeverCompared) {
  expect_caught(7, "holds other data", misled_by_reports([](api::Report& report, plan::Member&) {
                  if (report.hash) report.hash->value = 0;
                }));
}

TEST(Checker, CatchesWritesThatNeverStop) {
  expect_caught(7, "rest is never reached", [](const plan::PlanContext& cluster) -> Decision {
    Decision decision = plan::plan(cluster);
    const bool is_idle = std::holds_alternative<plan::Pass>(decision);
    if (is_idle && cluster.now.time_since_epoch() % 3s == 0s) return Step{.actions = {plan::SyncServices{}}};
    return decision;
  });
}

TEST(Checker, CatchesAWaitWithNoReason) {
  expect_caught(8, "why Quorate waits", [](const plan::PlanContext& cluster) {
    Decision decision = plan::plan(cluster);
    if (auto* wait = std::get_if<plan::Wait>(&decision)) wait->message.clear();
    return decision;
  });
}

TEST(Simulator, TellsTheSameStoryForTheSameSeed) {
  const std::vector<std::string> story = run_history(7, plan::plan, true).transcript;
  EXPECT_EQ(story, run_history(7, plan::plan, true).transcript);
  EXPECT_NE(story, run_history(8, plan::plan, true).transcript);
}

}  // namespace
}  // namespace quorate::sim
