#include "cli/source_flags.h"

#include <algorithm>
#include <array>

#include "api/owned_flags.h"

namespace quorate::cli {
namespace {

// All names are without the prefix experimental-.
constexpr auto kDurations = std::to_array<std::string_view>(
    {"backend-batch-interval", "compact-hash-check-time", "compaction-sleep-interval", "corrupt-check-time",
     "downgrade-check-time", "grpc-keepalive-interval", "grpc-keepalive-min-time", "grpc-keepalive-timeout",
     "raft-read-timeout", "raft-write-timeout", "warning-apply-duration", "warning-unary-request-duration",
     "watch-progress-notify-interval"});
constexpr auto kOtherKept = std::to_array<std::string_view>({"auth-token-ttl",
                                                             "backend-batch-limit",
                                                             "backend-bbolt-freelist-type",
                                                             "bcrypt-cost",
                                                             "bootstrap-defrag-threshold-megabytes",
                                                             "cipher-suites",
                                                             "compact-hash-check-enabled",
                                                             "compaction-batch-limit",
                                                             "cors",
                                                             "debug",
                                                             "distributed-tracing-address",
                                                             "distributed-tracing-sampling-rate",
                                                             "distributed-tracing-service-name",
                                                             "election-timeout",
                                                             "enable-distributed-tracing",
                                                             "enable-grpc-gateway",
                                                             "enable-lease-checkpoint",
                                                             "enable-lease-checkpoint-persist",
                                                             "enable-pprof",
                                                             "enable-v2",
                                                             "feature-gates",
                                                             "heartbeat-interval",
                                                             "host-whitelist",
                                                             "initial-corrupt-check",
                                                             "initial-election-tick-advance",
                                                             "log-level",
                                                             "max-concurrent-streams",
                                                             "max-learners",
                                                             "max-request-bytes",
                                                             "max-snapshots",
                                                             "max-txn-ops",
                                                             "max-wals",
                                                             "metrics",
                                                             "pre-vote",
                                                             "snapshot-catchup-entries",
                                                             "snapshot-count",
                                                             "socket-reuse-address",
                                                             "socket-reuse-port",
                                                             "stop-grpc-service-on-defrag",
                                                             "tls-max-version",
                                                             "tls-min-version",
                                                             "txn-mode-write-with-shared-buffer",
                                                             "unsafe-no-fsync",
                                                             "v2-deprecation"});
// They name files, ports, certificates or rights that the new members do not have.
constexpr auto kLost = std::to_array<std::string_view>(
    {"client-cert-allowed-hostname", "client-crl-file", "enable-v2v3", "listen-client-http-urls", "memory-mlock",
     "peer-cert-allowed-cn", "peer-cert-allowed-hostname", "peer-crl-file"});
constexpr auto kStartsOfImmaterial = std::to_array<std::string_view>(
    {"discovery", "distributed-tracing-instance-id", "enable-log-rotation", "log", "proxy", "self-signed"});

std::string_view without_prefix(std::string_view flag) {
  constexpr std::string_view kPrefix = "experimental-";
  return flag.starts_with(kPrefix) ? flag.substr(kPrefix.size()) : flag;
}

}  // namespace

bool takes_duration(std::string_view flag) { return std::ranges::count(kDurations, without_prefix(flag)) > 0; }

FlagFate fate_of(std::string_view flag) {
  const std::string_view name = without_prefix(flag);
  if (takes_duration(name) || std::ranges::count(kOtherKept, name) > 0) return FlagFate::Kept;
  if (std::ranges::count(kLost, name) > 0) return FlagFate::Lost;
  const bool is_replaced =
      std::ranges::any_of(api::kOwnedFlags, [&](const api::OwnedFlags& it) { return it.has(name); }) ||
      std::ranges::any_of(kStartsOfImmaterial, [&](std::string_view start) { return name.starts_with(start); });
  return is_replaced ? FlagFate::Replaced : FlagFate::NoFlag;
}

}  // namespace quorate::cli
