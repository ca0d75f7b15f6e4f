#pragma once

#include <functional>
#include <stop_token>
#include <thread>

#include "lib/base/format.h"
#include "lib/net/deadline.h"

namespace quorate::maintenance {

// Calls `ask` with a token that stops after `limit`, for a store that may be gone for good.
template <typename Ask>
auto ask_store_within(Duration limit, const std::stop_token& stop, Ask ask) -> decltype(ask(stop)) {
  std::stop_source patience;
  const std::jthread timer([&](const std::stop_token& done) {
    if (net::sleep_for(limit, done)) patience.request_stop();
  });
  const std::stop_callback relay(stop, [&] { patience.request_stop(); });
  auto answer = ask(patience.get_token());
  if (!answer && patience.stop_requested())
    return Error{Code::StoreUnreachable, "", "the store gave no answer within " + format_duration(limit)};
  return answer;
}

}  // namespace quorate::maintenance
