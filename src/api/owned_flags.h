#pragma once

#include <array>
#include <string_view>

namespace quorate::api {

// Flags of etcd that a user may not set.
struct OwnedFlags {
  std::string_view names;  // separated by spaces
  std::string_view advice;
};

inline constexpr std::array<OwnedFlags, 7> kOwnedFlags{{
    {"name data-dir wal-dir initial-cluster initial-cluster-state initial-cluster-token force-new-cluster "
     "strict-reconfig-check discovery discovery-srv discovery-token discovery-endpoints proxy",
     "Quorate manages membership and data"},
    {"listen-client-urls listen-client-http-urls listen-peer-urls listen-metrics-urls advertise-client-urls "
     "initial-advertise-peer-urls",
     "Quorate sets the URLs"},
    {"cert-file key-file client-cert-file client-key-file client-cert-auth trusted-ca-file auto-tls peer-cert-file "
     "peer-key-file peer-client-cert-file peer-client-key-file peer-client-cert-auth peer-trusted-ca-file "
     "peer-auto-tls peer-skip-client-san-verification experimental-peer-skip-client-san-verification",
     "use spec.tls"},
    {"quota-backend-bytes", "use spec.etcd.quota"},
    {"auto-compaction-mode auto-compaction-retention", "use spec.etcd.autoCompaction"},
    {"auth-token", "Quorate manages the signing key"},
    {"config-file log-outputs help version", "the agent could not supervise etcd"},
}};

}  // namespace quorate::api
