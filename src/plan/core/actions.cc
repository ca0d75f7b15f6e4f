#include "plan/core/actions.h"

#include <array>

#include "api/names.h"

namespace quorate::plan {
namespace {

constexpr std::array<const char*, std::variant_size_v<api::Command>> kCommandVerbs{
    "add-learner", "promote", "remove-member",    "update-peer-url",  "move-leader", "compact", "defragment",
    "disarm",      "hash",    "enable-downgrade", "cancel-downgrade", "raise-alarm", "reach"};

constexpr std::array<const char*, std::variant_size_v<api::Instruction>> kInstructionVerbs{
    "fence ", "unfence ", "set-capture ", "start-job ", "drop-job "};

struct Key {
  std::string operator()(const SetFinalizer& it) const { return it.present ? "add-finalizer" : "remove-finalizer"; }
  std::string operator()(const Purge&) const { return "purge"; }
  std::string operator()(const CreateMember& it) const { return "create-member " + it.member; }
  std::string operator()(const UpdateMember& it) const {
    return (it.spec.retirement ? "retire " : "update-member ") + it.member;
  }
  std::string operator()(const ReleaseMember& it) const {
    return (it.set_aside ? "set-aside " : "release ") + it.member;
  }
  std::string operator()(const ProvideHost& it) const { return "provide-host " + it.member; }
  std::string operator()(const AdjustHost& it) const { return "adjust-host " + it.member; }
  std::string operator()(const StopHost& it) const { return "stop-host " + it.member; }
  std::string operator()(const SetExclusion& it) const {
    return (it.exclusion == Exclusion::None ? "include " : "exclude ") + it.member;
  }
  std::string operator()(const GrowVolume& it) const { return "grow-volume " + it.member; }
  std::string operator()(const MakeControlCa&) const { return "make-control-ca"; }
  std::string operator()(const AddAuthority& it) const { return "add-ca " + api::side_name(it.side); }
  std::string operator()(const DropOldAuthorities& it) const { return "drop-old-cas " + api::side_name(it.side); }
  std::string operator()(const IssueLeaf& it) const { return "issue-" + api::side_name(it.side) + " " + it.member; }
  std::string operator()(const PublishClientSecret&) const { return "publish-client-secret"; }
  std::string operator()(const SyncServices&) const { return "sync-services"; }
  std::string operator()(const SyncBudget&) const { return "sync-budget"; }
  std::string operator()(const Assign& it) const {
    if (it.assignment.authorization) return "authorize " + it.member;
    return (it.restart ? "restart " : "assign ") + it.member;
  }
  std::string operator()(const Run& it) const { return kCommandVerbs.at(it.command.index()) + (" on " + it.member); }
  std::string operator()(const CallSource& it) const {
    return kCommandVerbs.at(it.command.index()) + std::string(" on the source");
  }
  std::string operator()(const StopSidecar& it) const { return "stop-sidecar " + it.pod; }
  std::string operator()(const TakeOverService& it) const { return "take-over " + it.service; }
  std::string operator()(const SetAccounts&) const { return "set-accounts"; }
  std::string operator()(const SyncRootSecret&) const { return "sync-root-secret"; }
  std::string operator()(const PublishUserSecret& it) const { return "publish-user-secret " + it.user; }
  std::string operator()(const UpdateUser& it) const { return "update-user " + it.user; }
  std::string operator()(const UpdateTask& it) const { return "update-task " + it.task; }
  std::string operator()(const RecordRestores&) const { return "record-restores"; }
  std::string operator()(const DeleteTask& it) const { return "delete-task " + it.task; }
  std::string operator()(const Instruct& it) const { return kInstructionVerbs.at(it.instruction.index()) + it.member; }
  std::string operator()(const StartWorker& it) const { return "start-worker " + it.task; }
  std::string operator()(const StopWorker& it) const { return "stop-worker " + it.worker; }
  std::string operator()(const CreateVerification&) const { return "schedule-verification"; }
  std::string operator()(const SurveyNode& it) const { return "survey " + it.node; }
  std::string operator()(const ForgetSurvey& it) const { return "forget-survey " + it.node; }
  std::string operator()(const PublishEndpoints&) const { return "publish-endpoints"; }
  std::string operator()(const PublishKubeadmSecrets&) const { return "publish-kubeadm-secrets"; }
  std::string operator()(const SteerControlPlane& it) const {
    return it.pause ? "pause-control-plane" : "update-control-plane";
  }
};

}  // namespace

std::string key_of(const Action& action) { return std::visit(Key{}, action); }

}  // namespace quorate::plan
