#pragma once

#include <cstdint>

// The memory and CPU of the container that this process runs in, as its cgroup tells.
namespace quorate {

struct ContainerMemory {
  int64_t limit = 0;  // 0 if it has none
  int64_t held = 0;   // what the kernel cannot take back without killing
  int64_t kills = 0;  // of processes, for want of memory

  // The kernel may then kill every process of the container at any moment.
  [[nodiscard]] bool is_nearly_full() const { return limit > 0 && held > limit / 10 * 9; }
};

ContainerMemory container_memory();

// The kernel stops a container for the rest of each period in which it has used up its CPU limit.
struct ContainerCpu {
  int64_t periods = 0;  // in which it ran; 0 if it has no limit
  int64_t throttled_periods = 0;
};

ContainerCpu container_cpu();

// Where the kernel kills one process alone, it then takes this one first.
void offer_to_the_oom_killer();

}  // namespace quorate
