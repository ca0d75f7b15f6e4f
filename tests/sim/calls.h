#pragma once

#include <functional>
#include <string>
#include <vector>

#include "plan/core/actions.h"
#include "sim/world.h"

namespace quorate::sim {

// One request to the API server or an agent. It may be applied long after it was made.
using Call = std::function<Status(World&)>;
using Calls = std::vector<Call>;

inline Error conflict() { return {Code::Conflict, "", "the object has changed"}; }

// Each takes a function that may return a Status, and makes it a call that fails when its object is gone.
template <typename Work, typename... Args>
Status outcome_of(const Work& work, Args&... args) {
  if constexpr (std::is_void_v<decltype(work(args...))>) {
    work(args...);
    return {};
  } else {
    return work(args...);
  }
}

template <typename Work>
Call on_site(const std::string& name, const Work& work) {
  return [name, work](World& world) -> Status {
    Site* site = site_named(world, name);
    if (site == nullptr || !site->member || site->orphaned) return Error{Code::NotFound, "", "the member is gone"};
    return outcome_of(work, world, *site);
  };
}

// The versions of what the operator read, which its writes carry as preconditions.
struct Preconditions {
  explicit Preconditions(const World& world);

  std::string cluster_uid;
  std::map<int, int> member_versions;
  std::map<int, int> pod_uids;
  std::map<int, api::MemberSpec> mirrors;
  std::map<int, int> installer_uids;
  std::array<std::vector<plan::Authority>, 2> authorities;
  int control_plane_version;
  int budget_version;
  int fencing_token = 0;
};

// In order: each is made only when the one before it has succeeded.
std::vector<Call> calls_for(const plan::Action& action, const plan::Observation& seen, const Preconditions& read);

// node_calls.cc
Calls provide_on_node(const plan::Member& member, const plan::Observation& seen, const Preconditions& read);
Calls replace_on_node(const plan::Member& member, const plan::Observation& seen, const Preconditions& read);
Calls release_from_node(const plan::Member& member, bool sets_aside, const plan::Observation& seen,
                        const Preconditions& read);
Calls survey(const std::string& node, const plan::Observation& seen);

// A verb and the member that it affects, such as "promote demo-3".
std::string describe(const World& world, const plan::Action& action);

}  // namespace quorate::sim
