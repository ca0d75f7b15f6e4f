#pragma once

#include "agent/agent.h"
#include "agent/capture_files.h"
#include "agent/executables.h"
#include "agent/facts.h"
#include "agent/jobs.h"
#include "agent/workspace.h"
#include "lib/base/process.h"

namespace quorate::agent {

// Starts and stops etcd so that it matches the record. It alone does so, and only on the main thread.
class Supervisor {
 public:
  Supervisor(const Options& options, Result<EtcdExecutable> executable, const Workspace& workspace, SharedFacts& shared,
             Events& events, Log log);

  // Does what is due, and returns how long it may rest if nothing happens.
  Duration step();
  // Steps until the agent is told to stop, and then stops etcd.
  void run();

 private:
  void notice_crash(Facts& facts);
  void count_crash(Facts& facts, std::string last_words);
  void notice_broken_client_port(Facts& facts) const;
  void forgive_crashes(Facts& facts) const;
  [[nodiscard]] std::string find_obstacle(Facts& facts) const;
  bool must_stop(Facts& facts) const;
  void start_if_due(Facts& facts);
  Status start(Facts& facts);
  void stop();
  void forget_process(Facts& facts);

  const Options& options_;
  const Result<EtcdExecutable> executable_;
  const Workspace& workspace_;
  SharedFacts& shared_;
  Events& events_;
  const Log log_;
  Jobs jobs_;
  CaptureFiles capture_files_;

  std::string last_error_;  // the process's reader owns it until the process has ended
  std::unique_ptr<Process> process_;
  net::Clock::time_point started_;
  int64_t kills_at_start_ = 0;
  bool has_given_head_start_ = false;
};

}  // namespace quorate::agent
