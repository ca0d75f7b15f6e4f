#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "lib/base/result.h"

// The commands describe themselves as plain data, so that only cli.cc has to compile the parser.
namespace quorate::cli {

struct Parameter {
  std::string name;  // "--flag", "-f,--flag VALUE" with a word for the help, or a bare word for a positional argument
  std::variant<std::string*, int*, std::vector<std::string>*, bool*> value;  // a bool is a switch
  std::string help;
  bool required = false;
  std::string environment = {};

  // Such as "-f" and "--flag"; none for a positional argument.
  [[nodiscard]] std::vector<std::string> flags() const;
};

using Parameters = std::vector<Parameter>;

inline Parameters operator+(Parameters left, const Parameters& right) {
  left.insert(left.end(), right.begin(), right.end());
  return left;
}

struct Command {
  std::string name;
  std::string help;
  Parameters parameters;  // they point into what `run` holds
  // Its error's code decides the exit code, and its message is printed unless it is empty.
  std::function<Status()> run;
  std::vector<std::string> examples = {};  // lines for the help
  std::vector<Command> subcommands = {};   // in place of `run`
};

// For people, in the order of the help.
std::vector<Command> commands_for_people();
Command status_command();
Command plan_command();
Command snapshot_command();
Command restore_command();
Command recover_command();
Command backups_command();
Command doctor_command();
Command top_command();
Command get_command();
Command history_command();
Command diff_command();
Command replace_command();
Command restart_command();
Command move_leader_command();
Command defragment_command();
Command rotate_ca_command();
Command finish_client_tls_command();
Command rotate_user_command();
Command migrate_command();
Command promote_command();
Command render_command();
Command renew_command();
Command etcdctl_command();
Command report_command();
Command completion_command();

// For Pods, shells and the build.
Command job_command();
Command operator_command();
Command agent_command();
Command capture_command();
Command share_store_command();
Command install_command();
Command installer_command();
Command guard_command();
Command crd_command();
Command complete_command();

}  // namespace quorate::cli
