#include "lib/base/cgroup.h"

#include <fstream>
#include <map>
#include <string>

namespace quorate {
namespace {

// cgroup v1 writes the lack of a limit as a huge number, and v2 as a word.
constexpr int64_t kNoLimit = int64_t{1} << 60;

std::map<std::string, int64_t> read_counters(const std::string& path) {
  std::map<std::string, int64_t> counters;
  std::ifstream file(path);
  for (std::string name; file >> name;) file >> counters[name];
  return counters;
}

bool is_cgroup_v1() { return !std::ifstream("/sys/fs/cgroup/cgroup.controllers"); }

}  // namespace

ContainerCpu container_cpu() {
  auto use = read_counters(is_cgroup_v1() ? "/sys/fs/cgroup/cpu/cpu.stat" : "/sys/fs/cgroup/cpu.stat");
  return {use["nr_periods"], use["nr_throttled"]};
}

ContainerMemory container_memory() {
  const bool is_v1 = is_cgroup_v1();
  const std::string stem = is_v1 ? "/sys/fs/cgroup/memory/memory." : "/sys/fs/cgroup/memory.";
  ContainerMemory memory;
  std::ifstream(stem + (is_v1 ? "limit_in_bytes" : "max")) >> memory.limit;
  if (memory.limit >= kNoLimit) memory.limit = 0;
  auto use = read_counters(stem + "stat");
  memory.held = use[is_v1 ? "rss" : "anon"] + use["shmem"];
  memory.kills = read_counters(stem + (is_v1 ? "oom_control" : "events"))["oom_kill"];
  return memory;
}

void offer_to_the_oom_killer() { std::ofstream("/proc/self/oom_score_adj") << 1000; }

}  // namespace quorate
