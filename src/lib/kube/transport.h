#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "lib/kube/client.h"
#include "lib/kube/credentials.h"
#include "lib/net/deadline.h"
#include "lib/net/http.h"

namespace quorate::kube {

struct Call {
  std::string operation;
  net::Request request;
  bool carries_secret = false;
};

// Carries calls to the API server: it authenticates them, repeats them, and turns refusals into errors.
class Transport {
 public:
  Transport(Config config, const ClientOptions& options);

  Result<json::value> send(Call call, const net::Deadline& deadline);
  // The answer's body, whatever it is.
  Result<std::string> fetch(Call& call, const net::Deadline& deadline);
  // `opening` limits the repeats before the stream starts. One that has started is never repeated.
  Status stream(Call call, const net::Deadline& opening, Duration timeout, Duration idle_timeout,
                const std::function<bool(std::string_view line)>& on_line);

  Credentials& credentials() { return credentials_; }

 private:
  using Attempt = std::function<Result<net::Response>(const net::HttpClient&, const net::Request&)>;

  Result<net::Response> insist(Call& call, const net::Deadline& deadline, bool is_repeatable, const Attempt& attempt);

  Credentials credentials_;
  const std::string user_agent_;
};

}  // namespace quorate::kube
