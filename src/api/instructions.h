#pragma once

#include <optional>
#include <string>
#include <variant>

#include "api/backup.h"

// What the operator tells an agent beside its assignment. None needs etcd to answer, and each is safe to repeat.
namespace quorate::api {

// Stops etcd, and keeps it stopped across restarts. An agent that has moved past `epoch` ignores it.
struct Fence {
  std::string request;
  int64_t epoch = 0;
};

// Lifts that fence alone.
struct Unfence {
  std::string request;
};

// With no order, capture ends.
struct SetCapture {
  std::optional<CaptureOrder> order;
};

// Takes the place of any other job.
struct StartJob {
  Job job;
};

// Ends that job alone, and discards what it has prepared.
struct DropJob {
  std::string request;
};

using Instruction = std::variant<Fence, Unfence, SetCapture, StartJob, DropJob>;

}  // namespace quorate::api
