#pragma once

#include <string>

#include "lib/base/result.h"

namespace quorate::maintenance {

struct JobOptions {
  std::string job_file;        // an api::Job
  std::string volume;          // the member's; scratch files go in its folder `job`, which the agent clears
  std::string data_directory;  // the member's present one, relative to the volume; its etcd is stopped for a salvage
  std::string etcd;            // the path of etcd's executable
  std::string etcd_socket;     // of the live etcd
  std::string jwt_key_file;
};

// Carries out one job for the agent. Each line that it prints to standard output is an api::JobReport, and the
// last is the outcome. It may be killed at any moment, and run again.
Status run_job(const JobOptions& options);

}  // namespace quorate::maintenance
