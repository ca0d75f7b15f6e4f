#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "lib/base/log.h"
#include "lib/base/result.h"
#include "lib/base/time.h"
#include "lib/kube/client.h"
#include "lib/kube/resource.h"

namespace quorate::kube {

struct ElectionOptions {
  Ref lease;
  std::string identity;           // no two running processes may share one; a restarted one resumes at once
  Duration lease_duration = 15s;  // others wait this long after the last renewal that they saw
  Duration renew_deadline = 10s;  // the leader stops this long after the last renewal that it sent
  Duration retry_period = 2s;
  Log log;
  // Told the holder's identity, once, when it has missed a renewal. With this, a candidate looks four times as often.
  std::function<void(const std::string& holder)> on_late_renewal;
};

// Campaigns until `stop`; it needs the verbs get, create and update on the Lease. For each term, `lead` runs on a
// thread of its own, and must return within lease_duration - renew_deadline of its token being stopped. The next
// campaign starts only once it has returned. On `stop`, or if `lead` returns by itself, the Lease is released after
// `lead` has returned, and the election ends. Fails only with InvalidConfig.
Status run_leader_election(const Client& client, const ElectionOptions& options, const std::stop_token& stop,
                           const std::function<void(std::stop_token)>& lead);

}  // namespace quorate::kube
