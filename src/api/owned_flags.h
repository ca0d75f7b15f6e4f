#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

namespace quorate::api {

// Flags of etcd that a user may not set.
struct OwnedFlags {
  std::string_view names;  // separated by spaces
  std::string_view advice;
  bool are_etcd_options = false;  // a field of spec.etcd stands for them

  [[nodiscard]] constexpr bool has(std::string_view flag) const {
    for (size_t start = 0; start < names.size();) {
      const size_t end = std::min(names.find(' ', start), names.size());
      if (names.substr(start, end - start) == flag) return true;
      start = end + 1;
    }
    return false;
  }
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
    {"quota-backend-bytes", "use spec.etcd.quota", true},
    {"auto-compaction-mode auto-compaction-retention", "use spec.etcd.autoCompaction", true},
    {"auth-token", "Quorate manages the signing key"},
    {"config-file log-outputs help version", "the agent could not supervise etcd"},
}};

// Whether spec.etcd.quota or spec.etcd.autoCompaction stands for the flag.
constexpr bool is_etcd_option(std::string_view flag) {
  return std::ranges::any_of(kOwnedFlags,
                             [&](const OwnedFlags& owned) { return owned.are_etcd_options && owned.has(flag); });
}

// The spec.etcd.autoCompaction for etcd's two flags. To etcd a bare number is hours, unless the mode is revision.
inline std::string auto_compaction_of(std::string_view mode, const std::string& retention) {
  if (retention.empty() || retention == "0" || retention == "0h") return "off";
  const bool is_number = retention.find_first_not_of("0123456789") == std::string::npos;
  return is_number && mode != "revision" ? retention + 'h' : retention;
}

}  // namespace quorate::api
