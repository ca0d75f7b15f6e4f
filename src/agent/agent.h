#pragma once

#include <string>

#include "lib/base/result.h"

// The program that runs beside etcd in every member. docs/agent.md describes it.
namespace quorate::agent {

struct Options {
  std::string volume;
  std::string cluster;  // namespace/name
  std::string member;
  std::string control_directory;  // holds `token` and `ca.crt`, which may change at any time
  std::string scratch_directory;  // writable and backed by memory
  std::string etcd = "etcd";      // a path, or a name to look for on PATH, in /usr/local/bin and in /usr/bin
  std::string listen_address;     // empty: every IPv4 and IPv6 address
  std::string own_executable = "/proc/self/exe";  // for jobs
  // The digest of its static pod's manifest. No API server may be there to take bad flags back, so the agent does.
  std::string manifest;
  // Holds ca.crt, tls.crt and tls.key for an etcd that something else runs, and that the agent only watches.
  std::string inherited_directory;
  int control_port = 2382;
  int probe_port = 2383;
  int metrics_port = 2381;
};

// Runs until SIGTERM or SIGINT. Call it before any thread is started: it takes over signals and reaps all children.
Status run(const Options& options);

// Copies the running executable to the file `destination`.
Status install_executable(const std::string& destination);

}  // namespace quorate::agent
