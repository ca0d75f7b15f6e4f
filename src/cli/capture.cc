#include "backup/capture/capture.h"

#include <memory>

#include "backup/capture/keep_running.h"
#include "cli/commands.h"

namespace quorate::cli {

Command capture_command() {
  const auto options = std::make_shared<capture::Options>();
  return {"capture",
          "Back up one member's etcd while it leads. The operator puts this in each member's Pod.",
          {{"--order-file", &options->order_file, "What to back up to where; it may change at any time.", true},
           {"--report-file", &options->report_file, "Where progress and problems are written.", true},
           {"--etcd-socket", &options->etcd_socket, "The Unix socket on which etcd listens.", true},
           {"--jwt-key-file", &options->jwt_key_file, "The key that signs etcd's tokens, for when auth is on."}},
          [options] { return capture::keep_running([&] { return capture::run(*options); }); }};
}

}  // namespace quorate::cli
