#pragma once

#include <memory>
#include <string>

#include "lib/base/json.h"
#include "lib/base/log.h"
#include "lib/base/time.h"
#include "lib/kube/client.h"

namespace quorate::kube {

enum class EventType { Normal, Warning };

struct EventRecorderOptions {
  std::string component;           // who reports, such as "example.com/operator"
  std::string instance;            // which copy of it
  size_t max_pending = 1024;       // further Events are dropped
  size_t max_remembered = 1024;    // Events whose repeats are recognised
  Duration repeat_interval = 10s;  // the least time between two writes of one Event
  Log log;
};

// Writes core/v1 Events from a thread of its own; it needs the verbs create and patch. Thread-safe.
class EventRecorder {
 public:
  EventRecorder(const Client& client, EventRecorderOptions options);
  // Gives pending Events a second to be written.
  ~EventRecorder();

  // Never blocks. `object` needs apiVersion, kind and metadata. A repeat raises the count of the first Event.
  void record(const json::value& object, EventType type, const std::string& reason, const std::string& message);
  // Writes all that is pending now. False if the time ran out.
  bool flush(Duration timeout);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace quorate::kube
