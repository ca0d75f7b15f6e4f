#pragma once

#include "api/cluster.h"
#include "api/member.h"
#include "lib/base/scrape.h"

// From what `doctor` has gathered to what is wrong. It does no I/O.
namespace quorate::cli {

// One member's metrics at the beginning and the end of a few seconds.
struct Examined {
  api::EtcdMember member;
  metrics::Scrape before;  // etcd's and the agent's together
  metrics::Scrape after;
  std::string obstacle;  // to reading them
};

// What etcd has logged of one caller's slow requests of one kind.
struct SlowRequests {
  std::string caller;  // its address, or its Pod
  std::string call;
  int64_t count = 0;
  Duration longest{};
  int64_t largest = 0;  // in bytes, of a request or its response
};

struct Examination {
  api::EtcdCluster cluster;
  std::vector<Examined> members;
  std::vector<SlowRequests> slow_requests;
  std::string busiest_prefix;  // with its share; empty if it is not known
  std::string command_tail;    // the cluster's name and the flags that lead to it
  Time now;
};

// In seconds, or as shares. Each is absent if nothing tells.
struct Vitals {
  std::optional<double> sync;  // 99th percentiles
  std::optional<double> commit;
  std::optional<double> read;        // the mean
  std::optional<double> round_trip;  // the median, from the nearest peer
  std::optional<double> throttled;
  std::optional<double> memory;
  std::optional<double> watchers;
};

struct Finding {
  // Worst first, and causes before what they cause.
  enum class Kind {
    Outage,
    Degraded,
    Cpu,
    Memory,
    MemberDown,
    Latency,
    Growth,
    LeaderChanges,
    SlowRequests,
    Watchers,
    Backup,
    Fragmentation,
    Placement,
    Advisory
  };

  Kind kind;
  double weight = 0;  // within its kind
  std::string member;
  std::string problem;
  std::string evidence;
  std::string next_step;
};

const char* name_of(Finding::Kind kind);
// Adds the lines of etcd's log that tell of slow requests.
void read_slow_requests(std::string_view log, std::vector<SlowRequests>& requests);
Vitals vitals_of(const Examination& examination, const Examined& examined);
// How long until the quota, if that is within a day or it is nearly reached.
std::optional<Duration> time_until_full(const Examination& examination);
std::vector<Finding> diagnose(const Examination& examination);
// Such as "12ms".
std::string describe_seconds(double seconds);

}  // namespace quorate::cli
