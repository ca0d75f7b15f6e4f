#pragma once

#include "cli/tunnel.h"

// How a command gets to a cluster's members, and what it shows them.
namespace quorate::cli {

inline Parameter direct_parameter(bool& direct) {
  return {"--direct", &direct, "Reach members in Pods by name, and not by kubectl port-forward."};
}

bool needs_tunnel(const json::value& member, bool direct);
// The host and port at which one of an EtcdMember's usual ports is reached from here.
Result<std::string> reach(const json::value& member, int usual_port, bool direct, const KubectlFlags& flags,
                          Tunnel& tunnel);

// ca.crt, tls.crt and tls.key; none while clients use no TLS.
Result<std::map<std::string, std::string>> client_certificates(const Cluster& cluster);
// `password`, and perhaps `username`; none while the spec leaves auth off.
Result<std::map<std::string, std::string>> root_login(const Cluster& cluster);

// Saves a follower's snapshot, or that of the only member that serves, and returns that member's name.
Result<std::string> save_snapshot(const Cluster& cluster, bool direct, const KubectlFlags& flags,
                                  const std::string& file,
                                  const std::function<void(int64_t done, int64_t total)>& progress,
                                  const std::stop_token& stop);

}  // namespace quorate::cli
