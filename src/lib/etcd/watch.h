#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "lib/etcd/client.h"

namespace quorate::etcd {

struct Event {
  bool deleted = false;
  std::string_view bytes;  // of a put, the mvccpb.KeyValue as etcd encoded it; of a delete, the key
  int64_t lease = 0;
};

// Every change to any key after a revision, in whole revisions with none left out. For one thread at a time.
class Watch {
 public:
  using Handler = std::function<void(int64_t revision, std::span<const Event> events)>;

  struct Options {
    // Without it, a watch that is behind gets a thousand revisions in one message, however large they are. With it,
    // etcd spends time in the square of the number of events that fit 2 MiB: minutes, for small ones.
    bool fragments = false;
    // Older releases lose the deletes of the very revision that they have compacted at, unless it is asked for too.
    bool starts_early = true;
  };

  // `client` must outlive it. An event lasts only for the call that is given it.
  Watch(const Client& client, Position after, Options options);
  ~Watch();

  // Passes on the revisions in etcd's next message, and is false if none came within `wait`. After a failure the watch
  // is over: with Compacted if revisions are gone, OtherCluster if the cluster ID differs, or else as the client
  // does, which includes a member that has lost its leader.
  Result<bool> read(Duration wait, const Handler& on_revision);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace quorate::etcd
