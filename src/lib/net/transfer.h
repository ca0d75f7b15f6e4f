#pragma once

#include <functional>
#include <stop_token>
#include <string_view>

#include "lib/net/http_client.h"
#include "lib/net/socket.h"

namespace quorate::net {

struct TransferOptions {
  bool bodiless = false;  // the answer to HEAD
  size_t max_error_body = 0;
  Duration idle_timeout;
  std::stop_token stop;
  std::function<void(Socket)> reuse;  // gets the connection back once it can carry another request
};

// One request whose payload is never copied, and whose response is read as its reader asks for it.
Result<Download> transfer(Socket socket, std::string_view head, std::string_view payload, TransferOptions options);

}  // namespace quorate::net
