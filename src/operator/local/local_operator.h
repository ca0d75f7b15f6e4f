#pragma once

#include <functional>
#include <stop_token>

#include "operator/view.h"
#include "plan/core/decision.h"

// The operator's part, played by a command on a node while there may be no API server. It runs the same loop on the
// objects that an installer left there, and on what the agents say now. Changes to objects stay in memory: the
// operator later reads the outcome from the agents.
namespace quorate::local {

class LocalOperator final : operate::LoopIo {
 public:
  using Say = std::function<void(const std::string&)>;

  // `cluster` may be empty if the node has only one. Fails with NotFound or UnknownFormat.
  static Result<std::unique_ptr<LocalOperator>> open(const std::string& root, std::string cluster);
  LocalOperator(std::string root, operate::ClusterObjects objects);
  ~LocalOperator() override;

  [[nodiscard]] std::string name() const { return kube::name_of(objects_.cluster); }
  [[nodiscard]] bool has_backup() const { return !json::at(objects_.cluster, "/spec/backup").is_null(); }
  // Copies a backup on this node to where its member's container can read it, for as long as this lives. Returns the
  // URL that it has there. A restore then begins on this node.
  Result<std::string> stage(const std::string& path);
  // For a task that refers to it.
  void add_secret(const std::string& secret, const hosts::SecretData& data);

  // The EtcdCluster and then its EtcdMembers, with the status that the operator would give them.
  std::vector<json::value> status();
  // Gives a new leaf to each member that needs one, and this node's API server too. Returns what it did.
  Result<std::vector<std::string>> renew();
  // Runs a task `restore` or `recoverQuorum`, until the new epoch's first member serves. Returns the task's last
  // word. Fails with TaskRejected, TaskFailed or Cancelled, and has then undone what it did.
  Result<std::string> run_task(const std::string& kind, const json::object& request, const Say& say,
                               const std::stop_token& stop);

 private:
  [[nodiscard]] Time now() const override { return wall_clock(); }
  Result<Sight> observe(operate::Freshness freshness) override;
  // Only the agents' present word counts here.
  void write_member_statuses(const std::map<size_t, api::MemberStatus>& /*changed*/) override {}
  Status write_status(const api::ClusterStatus& status) override;
  std::vector<Status> execute(const plan::Step& step) override;
  void on_round(const operate::Round& round) override;
  void on_failure(const Error& error) override;

  void look();

  std::string root_;
  operate::ClusterObjects objects_;
  operate::Memory memory_;
  std::unique_ptr<operate::View> view_;
  plan::Decision decision_;
  Status outcome_;  // of the last step
  Say say_ = [](const std::string&) {};
  std::string staged_;         // the copy's folder
  std::string staged_member_;  // on whose volume it is
};

}  // namespace quorate::local
