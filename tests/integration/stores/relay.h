#pragma once

#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "lib/net/http.h"
#include "lib/net/socket.h"
#include "support/stores.h"

namespace quorate::stores::test {

struct Fault {
  std::optional<net::Response> answer;  // given in place of the server's, which sees nothing
  std::optional<size_t> reset_after;    // bytes of the server's body
  bool loses_answer = false;            // the server acts all the same
  bool hangs = false;
};

// An HTTP proxy that can spoil what passes. Whatever host it is asked for, it dials that port on loopback.
class Relay {
 public:
  // Sees one request at a time.
  using Rule = std::function<Fault(const net::Request&)>;

  Relay();

  // Send a store through it. `user` is "name:password@", or empty.
  [[nodiscard]] Settings settings(const std::string& user = "") const;
  // Also forgets what it has seen.
  void follow(Rule rule);
  // Such as "PUT http://127.0.0.1:9000/bucket/key".
  [[nodiscard]] std::vector<std::string> seen() const;

 private:
  void accept_all(const std::stop_token& stop);
  Status serve(net::Socket& client, const net::Deadline& deadline);

  DeadPort listener_;
  mutable std::mutex mutex_;
  Rule rule_;
  std::vector<std::string> seen_;
  std::jthread thread_;
};

}  // namespace quorate::stores::test
