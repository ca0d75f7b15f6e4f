#pragma once

#include "agent/protocol/report_publisher.h"
#include "lib/net/http.h"

namespace quorate::agent {

inline constexpr const char* kManifestHeader = "quorate-manifest";

// Answers the kubelet's probes, /livez and /readyz. In a static pod, /readyz also tells an installer which manifest
// runs, and with status 500 why etcd keeps crashing.
net::Response answer_probe(const net::Request& request, const protocol::ReportPublisher& publisher,
                           protocol::ReportPublisher::Instant now);

}  // namespace quorate::agent
