#pragma once

#include <string>
#include <variant>
#include <vector>

#include "api/commands.h"
#include "api/instructions.h"
#include "api/member.h"
#include "api/task.h"
#include "api/user.h"
#include "plan/core/observation.h"

// What the planner can ask for. Each is safe to repeat, and to cut off halfway.
namespace quorate::plan {

struct SetFinalizer {
  bool present = true;
};
// Deletes the cluster's volumes, and then its CAs.
struct Purge {};

struct CreateMember {
  std::string member;
  api::MemberSpec spec;
};
struct UpdateMember {
  std::string member;
  api::MemberSpec spec;
};
// Disposes of the volume first, so that it is never taken for a retained one, and then of the host and the member.
struct ReleaseMember {
  std::string member;
  bool set_aside = false;
};

// Makes what is missing of a host. A volume is made only for a member that never had one.
struct ProvideHost {
  std::string member;
  bool start = true;
};
struct AdjustHost {
  std::string member;
};
struct StopHost {
  std::string member;
};
// One for maintenance returns once Kubernetes has had time to stop sending clients there.
struct SetExclusion {
  std::string member;
  Exclusion exclusion = Exclusion::None;
};
struct GrowVolume {
  std::string member;
  api::Quantity size;
};

struct SurveyNode {
  std::string node;
};
struct ForgetSurvey {
  std::string node;
};
struct PublishEndpoints {
  std::vector<std::string> urls;
};

struct PublishKubeadmSecrets {};
// One write to the control plane. With other endpoints or credentials than it has, it rolls.
struct SteerControlPlane {
  std::vector<std::string> endpoints;
  std::string credentials;
  bool pause = false;  // another's pause is left as it is
};

struct MakeControlCa {};
// Makes the spec's CA, or a new one, the newest. A keyring that is not intact first gets what the members trust.
struct AddAuthority {
  api::Side side = api::Side::Client;
  bool recover = false;
  std::string request;
};
struct DropOldAuthorities {
  api::Side side = api::Side::Client;
};
struct IssueLeaf {
  std::string member;
  api::Side side = api::Side::Client;
  std::string authority;
  std::string profile;
  std::vector<std::string> names;
};
struct PublishClientSecret {
  std::string authority;  // empty withdraws it
};
struct SyncServices {};
// One that loosens the budget fails if another write has come before it.
struct SyncBudget {
  int min_available = 0;
};

// The executor adds the certificates and keys that the assignment names.
struct Assign {
  std::string member;
  api::Assignment assignment;
  bool restart = false;
};
struct Run {
  std::string member;
  api::Command command;
};

// The executor gives an order or a job access to `store`.
struct Instruct {
  std::string member;
  api::Instruction instruction;
  std::optional<api::StoreRef> store = {};
  bool sets_accounts = false;  // the executor then gives a job the users
  std::optional<api::StoreRef> mirror = {};
};
struct StartWorker {
  std::string task;
  api::HostSettings settings;
};
struct StopWorker {
  std::string worker;
};
// Makes a task verifyBackup.
struct CreateVerification {
  std::string task;
};

// The command goes to the source's leader.
struct CallSource {
  api::Command command;
};
// Once its member has been removed, etcd-druid's sidecar would delete the data and add the member again.
struct StopSidecar {
  std::string pod;
};
// It keeps its address, and leads to the members from then on.
struct TakeOverService {
  std::string service;
};

// The executor adds the passwords. Users that no EtcdUser names are removed.
struct SetAccounts {
  std::string member;
  std::optional<bool> auth;
  // The EtcdUsers to set, each with what its status.applied is afterwards. The others stay as they are.
  std::map<std::string, std::string> users = {};
};
// Publishes the generated password, or withdraws it.
struct SyncRootSecret {};
struct PublishUserSecret {
  std::string user;
  std::string authority;  // empty for no certificate
  bool with_trust = false;
};
struct UpdateUser {
  std::string user;
  api::UserStatus status;
};

struct UpdateTask {
  std::string task;
  api::TaskStatus status;
};
// Replaces the record of restores, which outlives both the tasks and the EtcdCluster.
struct RecordRestores {
  std::map<std::string, std::string> begun;
};

struct DeleteTask {
  std::string task;
};

using Action =
    std::variant<SetFinalizer, Purge, CreateMember, UpdateMember, ReleaseMember, ProvideHost, AdjustHost, StopHost,
                 GrowVolume, MakeControlCa, AddAuthority, DropOldAuthorities, IssueLeaf, PublishClientSecret,
                 SyncServices, SyncBudget, Assign, Run, UpdateTask, DeleteTask, Instruct, StartWorker, StopWorker,
                 CreateVerification, SurveyNode, ForgetSurvey, PublishEndpoints, PublishKubeadmSecrets,
                 SteerControlPlane, CallSource, TakeOverService, SetAccounts, SyncRootSecret, PublishUserSecret,
                 UpdateUser, RecordRestores, StopSidecar, SetExclusion>;

template <typename Type, typename... Types>
inline constexpr bool kIsOneOf = (std::is_same_v<Type, Types> || ...);

// A verb and its object, such as "provide-host demo-1".
std::string key_of(const Action& action);

}  // namespace quorate::plan
