#include "hosts/nodes/installer/installer.h"

#include <csignal>
#include <fstream>
#include <memory>

#include "cli/commands.h"
#include "lib/base/files.h"
#include "lib/base/log.h"

namespace quorate::cli {
namespace {

struct InstallerArguments {
  std::string order;
  std::string files;
  std::string report_file;
};

Status install(const InstallerArguments& arguments) {
  // A revision that is on trial must still be judged.
  std::signal(SIGTERM, SIG_IGN);
  const auto order = api::decode_order(arguments.order);
  QUORATE_TRY(order);
  const Result<std::string> files = arguments.files.empty() ? std::string() : read_file(arguments.files);
  QUORATE_TRY(files);
  const std::string report = api::encode_report(installer::carry_out(*order, *files));
  Log().with("report", report).info("done");
  // It is a mount, and so cannot be renamed into place.
  std::ofstream file(arguments.report_file);
  return file << report << std::flush ? Status()
                                      : Error{Code::FileError, "write " + arguments.report_file, "it was refused"};
}

Status stand_guard() {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGTERM);
  sigaddset(&signals, SIGINT);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  int received = 0;
  sigwait(&signals, &received);
  return {};
}

}  // namespace

Command installer_command() {
  const auto arguments = std::make_shared<InstallerArguments>();
  return {"installer",
          "Survey a node, or write or remove a member's static pod there.",
          {{"--order", &arguments->order, "What the operator asks for.", true},
           {"--files", &arguments->files, "Holds the files for the node."},
           {"--report-file", &arguments->report_file, "Where the outcome goes.", true}},
          [arguments] { return install(*arguments); }};
}

Command guard_command() { return {"guard", "Do nothing, in a Pod that stands for a static pod.", {}, stand_guard}; }

}  // namespace quorate::cli
