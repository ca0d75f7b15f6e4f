#include "cli/commands.h"

#include <ranges>

namespace quorate::cli {

std::vector<std::string> Parameter::flags() const {
  std::vector<std::string> names;
  if (!name.starts_with('-')) return names;
  for (const auto flag : std::views::split(std::string_view(name).substr(0, name.find(' ')), ',')) {
    names.emplace_back(flag.begin(), flag.end());
  }
  return names;
}

std::vector<Command> commands_for_people() {
  std::vector<Command> commands;
  commands.push_back(status_command());
  commands.push_back(doctor_command());
  commands.push_back(top_command());
  commands.push_back(get_command());
  commands.push_back(history_command());
  commands.push_back(diff_command());
  commands.push_back(plan_command());
  commands.push_back(snapshot_command());
  commands.push_back(restore_command());
  commands.push_back(recover_command());
  commands.push_back(promote_command());
  commands.push_back(backups_command());
  commands.push_back(replace_command());
  commands.push_back(restart_command());
  commands.push_back(move_leader_command());
  commands.push_back(defragment_command());
  commands.push_back(rotate_ca_command());
  commands.push_back(finish_client_tls_command());
  commands.push_back(rotate_user_command());
  commands.push_back(migrate_command());
  commands.push_back(etcdctl_command());
  commands.push_back(report_command());
  commands.push_back(render_command());
  commands.push_back(renew_command());
  commands.push_back(completion_command());
  return commands;
}

}  // namespace quorate::cli
