#include "operator/failover.h"

#include <algorithm>

#include "api/codec.h"
#include "api/names.h"
#include "lib/net/deadline.h"
#include "operator/execute.h"
#include "plan/plan.h"

namespace quorate::operate {
namespace {

// A live member has answered by then, though its peers may still call it silent.
constexpr Duration kTimeToHearAgents = 150ms;
constexpr Duration kBetweenLooksAtReports = 50ms;
// The peers of a dead member notice within this time of each other.
constexpr Duration kTimeToHearWitnesses = 2s;

template <typename Work>
kube::WorkQueue::Work logging_failures(Work work) {
  return [work](const std::string& key, const std::stop_token& stop) {
    const Status done = work(kube::Ref::from_key(key), stop);
    if (!done && !done.failed_with(Code::Cancelled) && !done.failed_with(Code::NotFound))
      Log().with("object", key).warn("looking for dead members: " + done.error().message());
  };
}

bool may_be_dead(const plan::Member& member) {
  return member.host.ready && member.host.exclusion != plan::Exclusion::Unreachable && !plan::is_serving(member);
}

}  // namespace

Failover::Failover(const kube::Client& client, const Options& options)
    : client_(client),
      options_(options),
      events_(client, {.component = "quorate.dev/operator", .instance = options.identity}),
      clusters_(logging_failures(std::bind_front(&Failover::exclude_dead_members, this))),
      pods_(logging_failures(std::bind_front(&Failover::find_neighbours, this))) {}

Status Failover::exclude_dead_members(const kube::Ref& cluster, const std::stop_token& stop) {
  const kube::Client client = client_.with_stop(stop);
  auto objects = read_live(client, cluster, {});
  QUORATE_TRY(objects);
  if (objects->cluster.is_null() || !options_.serves(objects->cluster)) return {};
  Memory memory{.agents = Agents([] {}), .lookups = hosts::Lookups(client)};
  // As if from a cache, no call waits for an agent. The reports come over lines that are new.
  View view = observe(*std::move(objects), options_.defaults, memory, Freshness::Cached);
  if (!plan::policy_for(view.seen.spec).traits.excludes_members) return {};

  const net::Deadline deadline(kTimeToHearWitnesses);
  for (Duration pause = kTimeToHearAgents; net::sleep_for(pause, stop) && deadline.check();
       pause = kBetweenLooksAtReports) {
    for (plan::Member& member : view.seen.members) {
      const protocol::AgentConnection* line = memory.agents.connection(member.name);
      auto report = line != nullptr ? line->latest() : Error{};
      member.report = report ? std::optional(*std::move(report)) : std::nullopt;
    }
    if (std::ranges::none_of(view.seen.members, may_be_dead)) return {};
    const plan::Decision decision = plan::plan_failover(plan::PlanContext(view.seen, wall_clock()));
    const auto* step = std::get_if<plan::Step>(&decision);
    if (step == nullptr) continue;
    const auto& action = std::get<plan::SetExclusion>(step->actions.front());
    QUORATE_TRY(execute(action, {client, view, options_.images}, memory.agents));
    std::ranges::find(view.seen.members, action.member, &plan::Member::name)->host.exclusion = action.exclusion;
    Log().with("cluster", cluster.key()).info(step->description);
    events_.record(view.objects.cluster, kube::EventType::Normal, api::name_of(step->type), step->description);
  }
  return {};
}

Status Failover::find_neighbours(const kube::Ref& pod, const std::stop_token& stop) {
  const kube::Client client = client_.with_stop(stop);
  const auto found = client.get(kube::kPods, pod);
  QUORATE_TRY(found);
  const std::string on_node = "spec.nodeName=" + json::text(*found, "/spec/nodeName");
  const std::vector<std::string>& watched = options_.watched_namespaces;
  for (const std::string& name : watched.empty() ? std::vector<std::string>(1) : watched) {
    const kube::ListOptions members{.ns = name, .labels = std::string(api::kManagedSelector), .fields = on_node};
    QUORATE_TRY(client.for_each(kube::kPods, members, [&](const json::value& member) {
      if (const std::string cluster = kube::label_of(member, api::kInstanceLabel); !cluster.empty())
        check({kube::namespace_of(member), cluster});
    }));
  }
  return {};
}

}  // namespace quorate::operate
