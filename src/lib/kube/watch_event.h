#pragma once

#include <string_view>

#include "lib/kube/client.h"

namespace quorate::kube {

// One line of a watch. Fails with UnexpectedResponse, or with the error that the server sent in place of an event.
Result<WatchEvent> read_watch_event(std::string_view line);

}  // namespace quorate::kube
