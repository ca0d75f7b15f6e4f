#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>

#include "lib/kube/config.h"
#include "lib/net/deadline.h"
#include "lib/net/http_client.h"

namespace quorate::kube {

// One way to prove who we are. A client certificate belongs to connections, so they are part of it.
struct Identity {
  net::HttpClient http;
  std::string token;
  std::string certificate;
};

// Keeps the identity fresh, from a token file or an exec plugin. Thread-safe.
class Credentials {
 public:
  Credentials(Config config, Duration token_file_refresh);

  // Callers share one reload. Fails with CredentialsUnavailable, InvalidConfig or Cancelled.
  Result<std::shared_ptr<const Identity>> current(const net::Deadline& deadline);
  // The server refused it. False if there is no source that could give another.
  bool reject(const Identity& refused);

  [[nodiscard]] const Config& config() const { return config_; }

 private:
  struct Loaded {
    std::shared_ptr<const Identity> identity;
    net::Clock::time_point fresh_until = net::Clock::time_point::max();
  };

  Result<Loaded> load(const std::shared_ptr<const Identity>& previous, const net::Deadline& deadline) const;
  [[nodiscard]] bool uses_plugin() const;

  const Config config_;
  const Duration token_file_refresh_;

  std::mutex mutex_;
  std::condition_variable_any reloaded_;
  bool is_reloading_ = false;
  Loaded loaded_{.fresh_until = net::Clock::time_point::min()};
};

}  // namespace quorate::kube
