#include "backup/maintenance/job.h"

#include <memory>

#include "cli/commands.h"

namespace quorate::cli {

Command job_command() {
  const auto options = std::make_shared<maintenance::JobOptions>();
  return {"errand",
          "Prepare a member's data, or put keys back. The agent runs this.",
          {{"--errand-file FILE", &options->job_file, "What to do, as JSON.", true},
           {"--volume DIR", &options->volume, "Where the member's volume is mounted.", true},
           {"--data-directory DIR", &options->data_directory, "The member's present one, within the volume.", true},
           {"--etcd FILE", &options->etcd, "etcd's executable.", true},
           {"--etcd-socket FILE", &options->etcd_socket, "The Unix socket of the live etcd."},
           {"--jwt-key-file FILE", &options->jwt_key_file, "The key with which the live etcd signs its tokens."}},
          [options]() -> Status {
            const Status outcome = maintenance::run_job(*options);
            // The report has told why, and must stay the last line.
            return outcome ? outcome : Error{outcome.error().code, "", ""};
          }};
}

}  // namespace quorate::cli
