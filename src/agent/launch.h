#pragma once

#include <map>
#include <string>
#include <vector>

#include "agent/record.h"
#include "lib/etcd/version.h"

// How etcd is started from a record. Pure. Files are named relative to etcd's working directory, which is private.
namespace quorate::agent {

// Older releases take only a "host:port" for a socket's name.
inline constexpr const char* kSocketName = "etcd.sock:0";
inline constexpr const char* kJwtKey = "jwt.pem";

// What is the same for every start by one agent.
struct Site {
  std::string volume;
  std::string listen_address;
  int metrics_port = 0;
  etcd::Series series;
};

using Files = std::map<std::string, std::string>;  // content by name

// These two need a record in which obstacle_to_start() finds nothing.
std::vector<std::string> etcd_arguments(const Record& record, const Site& site);
// What etcd reads only as it starts, and so is written only then.
Files files_read_at_start(const Record& record);
// What etcd reads at every handshake. A key shares its certificate's file, so that one rename swaps both.
Files leaf_files(const Record& record);

// A founding member first asks its peers, in the order of their URLs, whether it is known to them. One that listens but
// is itself still asking costs it a timeout of a second. So all but the first of them start a little later.
bool founds_after_another(const api::Assignment& assignment);
bool has_peer_tls_files(const api::EtcdConfig& config);
bool checks_client_certificates(const api::EtcdConfig& config);
// Whether the flag would undo the agent's hold on etcd's identity, data or listeners.
bool is_reserved_flag(std::string_view name);

}  // namespace quorate::agent
