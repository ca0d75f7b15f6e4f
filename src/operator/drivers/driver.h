#pragma once

#include "operator/view.h"
#include "plan/core/actions.h"

namespace quorate::operate {

// What an action works with.
struct Work {
  const kube::Client& client;
  const View& view;
  const hosts::Images& images;
};

// The I/O of one kind of host; plan/hosts has its policy. Each action touches only the very objects that were seen,
// and several may run at once.
class Driver {
 public:
  virtual ~Driver() = default;

  // Reads the hosts' objects, before the agents are asked.
  virtual void observe(View& view, Memory& memory, Freshness freshness) const = 0;
  // Where its agent may be listening; empty if nowhere.
  [[nodiscard]] virtual std::string agent_address(const View& view, const plan::Member& member) const = 0;
  // Completes the hosts with what their agents have said.
  virtual void add_reports(View& /*view*/, Memory& /*memory*/, Freshness /*freshness*/) const {}

  [[nodiscard]] virtual Status provide(const Work& work, const plan::ProvideHost& action) const = 0;
  [[nodiscard]] virtual Status stop(const Work& work, const plan::StopHost& action) const = 0;
  [[nodiscard]] virtual Status release(const Work& work, const plan::ReleaseMember& action) const = 0;
  // An action that only this host's own rules plan.
  [[nodiscard]] virtual Status execute_own(const Work& work, const plan::Action& action) const = 0;
  // Before the EtcdCluster goes: undoes what would hold others' objects for good, with no operator to release them.
  [[nodiscard]] virtual Status let_go(const Work& /*work*/) const { return {}; }
  // Deletes the members' data, where that is not in claims.
  [[nodiscard]] virtual Status purge(const Work& /*work*/) const { return {}; }

 protected:
  static Error unsupported(const plan::Action& action) {
    return {Code::Unimplemented, plan::key_of(action), "this kind of host has no such action"};
  }
};

const Driver& pods_driver();
const Driver& nodes_driver();
const Driver& machines_driver();

inline const Driver& driver_for(const api::ClusterSpec& spec) {
  if (spec.hosts.machines) return machines_driver();
  return spec.hosts.nodes ? nodes_driver() : pods_driver();
}

}  // namespace quorate::operate
