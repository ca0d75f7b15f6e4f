#include <algorithm>
#include <memory>

#include "cli/arguments.h"
#include "cli/cluster.h"
#include "cli/console.h"
#include "cli/interruption.h"
#include "lib/base/format.h"

// The commands that do little more than make one EtcdTask.
namespace quorate::cli {
namespace {

struct TasksArguments {
  std::string name;
  std::string member;
  std::string side;
  std::string user;
  bool yes = false;
  TaskFlags task;
};

// Makes the task's request, or refuses.
using Prepare = Result<json::object> (*)(const TasksArguments&, const Cluster&, const std::stop_token&);

std::function<Status()> task_runner(const std::shared_ptr<TasksArguments>& arguments, const char* kind,
                                    Prepare prepare) {
  return [=]() -> Status {
    QUORATE_TRY(arguments->task.output.check());
    const Interruption interruption;
    const auto cluster = Cluster::find(arguments->task.kubectl, arguments->name, interruption.token());
    QUORATE_TRY(cluster);
    auto request = prepare(*arguments, *cluster, interruption.token());
    QUORATE_TRY(request);
    return cluster->run_task(kind, *std::move(request), arguments->task);
  };
}

Result<json::object> prepare_snapshot(const TasksArguments& /*arguments*/, const Cluster& cluster,
                                      const std::stop_token& /*stop*/) {
  QUORATE_TRY(cluster.backup_url());
  return json::object();
}

Result<json::object> name_member(const TasksArguments& arguments, const Cluster& cluster,
                                 const std::stop_token& /*stop*/) {
  if (arguments.member.empty()) return json::object();
  QUORATE_TRY(cluster.check_members({arguments.member}));
  return json::object{{"member", arguments.member}};
}

Result<json::object> prepare_replacement(const TasksArguments& arguments, const Cluster& cluster,
                                         const std::stop_token& stop) {
  QUORATE_TRY(cluster.check_members({arguments.member}));
  QUORATE_TRY(confirm(format("This removes {} from {} and deletes its volume. A new member gets the data from the "
                             "cluster, so no key is lost.",
                             arguments.member, cluster.title()),
                      arguments.yes, stop));
  return json::object{{"member", arguments.member}};
}

Result<json::object> name_next_leader(const TasksArguments& arguments, const Cluster& cluster,
                                      const std::stop_token& /*stop*/) {
  if (!arguments.member.empty()) {
    QUORATE_TRY(cluster.check_members({arguments.member}));
    return json::object{{"to", arguments.member}};
  }
  const auto members = cluster.members();
  QUORATE_TRY(members);
  const auto follower = std::ranges::find_if(*members, [&](const json::value& it) {
    return json::text(it, "/status/role") == "Follower" && json::text(it, "/status/state") == "Serving" &&
           kube::name_of(it) != json::text(cluster.object(), "/status/internal/slowMember/name");
  });
  if (follower == members->end())
    return Error{Code::NotFound, "", format("{} has no follower that serves and could lead", cluster.title())};
  return json::object{{"to", kube::name_of(*follower)}};
}

Result<json::object> prepare_rotation(const TasksArguments& arguments, const Cluster& /*cluster*/,
                                      const std::stop_token& /*stop*/) {
  if (arguments.side.empty()) return json::object();
  if (arguments.side != "client" && arguments.side != "peer") {
    return invalid_flag(format("--side '{}' is neither client nor peer", arguments.side));
  }
  return json::object{{"side", arguments.side == "client" ? "Client" : "Peer"}};
}

Result<json::object> name_user(const TasksArguments& arguments, const Cluster& cluster, const std::stop_token& stop) {
  QUORATE_TRY(confirm(format("This ends the password and the certificate of {} in {} at once. Its clients are refused "
                             "until they have read its Secret again.",
                             arguments.user, cluster.title()),
                      arguments.yes, stop));
  return json::object{{"user", arguments.user}};
}

Result<json::object> prepare_finish(const TasksArguments& arguments, const Cluster& cluster,
                                    const std::stop_token& stop) {
  QUORATE_TRY(confirm(format("This ends the old scheme and the old client CA of {}. A client that still uses either is "
                             "refused from then on.",
                             cluster.title()),
                      arguments.yes, stop));
  return json::object();
}

Parameters one_member_or_each(TasksArguments& arguments) {
  return Parameters{cluster_parameter(arguments.name),
                    {"MEMBER", &arguments.member, "One member; if omitted, each in turn, the leader last."}} +
         arguments.task.parameters();
}

}  // namespace

Command snapshot_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"snapshot",
          "Take a full snapshot of a cluster now.",
          Parameters{cluster_parameter(arguments->name)} + arguments->task.parameters(),
          task_runner(arguments, "snapshot", prepare_snapshot),
          {"quorate snapshot demo -n prod"}};
}

Command replace_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"replace",
          "Replace a member by a new one on a new volume.",
          Parameters{cluster_parameter(arguments->name),
                     {"MEMBER", &arguments->member, "The member to replace.", true},
                     yes_parameter(arguments->yes)} +
              arguments->task.parameters(),
          task_runner(arguments, "replaceMember", prepare_replacement),
          {"quorate replace demo demo-1"}};
}

Command restart_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"restart",
          "Restart etcd on one member, or on each in turn.",
          one_member_or_each(*arguments),
          task_runner(arguments, "restart", name_member),
          {"quorate restart demo", "quorate restart demo demo-1"}};
}

Command defragment_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"defragment",
          "Defragment one member now, or each in turn.",
          one_member_or_each(*arguments),
          task_runner(arguments, "defragment", name_member),
          {"quorate defragment demo", "quorate defragment demo demo-1 --no-wait"}};
}

Command move_leader_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"move-leader",
          "Make another member etcd's leader.",
          Parameters{cluster_parameter(arguments->name),
                     {"MEMBER", &arguments->member, "The member that is to lead; if omitted, any follower."}} +
              arguments->task.parameters(),
          task_runner(arguments, "moveLeader", name_next_leader),
          {"quorate move-leader demo", "quorate move-leader demo demo-1"}};
}

Command rotate_ca_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"rotate-ca",
          "Replace the CAs that Quorate made for a cluster, with overlap.",
          Parameters{cluster_parameter(arguments->name),
                     {"--side client|peer", &arguments->side, "Which CA; if omitted, both."}} +
              arguments->task.parameters(),
          task_runner(arguments, "rotateCA", prepare_rotation),
          {"quorate rotate-ca demo --side peer"}};
}

Command finish_client_tls_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"finish-client-tls",
          "End the old scheme and CA, once every client has moved to the new ones.",
          Parameters{cluster_parameter(arguments->name), yes_parameter(arguments->yes)} + arguments->task.parameters(),
          task_runner(arguments, "finishClientTLS", prepare_finish),
          {"quorate finish-client-tls demo"}};
}

Command rotate_user_command() {
  const auto arguments = std::make_shared<TasksArguments>();
  return {"rotate-user",
          "Give one EtcdUser a new password and certificate, and revoke the old.",
          Parameters{cluster_parameter(arguments->name),
                     {"USER", &arguments->user, "The EtcdUser.", true},
                     yes_parameter(arguments->yes)} +
              arguments->task.parameters(),
          task_runner(arguments, "rotateUser", name_user),
          {"quorate rotate-user demo shop"}};
}

}  // namespace quorate::cli
