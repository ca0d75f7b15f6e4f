#include "lib/kube/credentials.h"

#include <algorithm>
#include <sstream>

#include "lib/base/files.h"
#include "lib/kube/exec_plugin.h"

namespace quorate::kube {
namespace {

constexpr size_t kIdleConnections = 8;
constexpr Duration kLongestValidity = 24h * 365;

Result<std::string> read_token(const std::string& path) {
  const auto content = read_file(path);
  if (!content) return Error{Code::CredentialsUnavailable, "read the token file " + path, content.error().cause};
  std::string token;
  std::istringstream(*content) >> token;
  if (token.empty()) return Error{Code::CredentialsUnavailable, "read the token file " + path, "it is empty"};
  return token;
}

}  // namespace

Credentials::Credentials(Config config, Duration token_file_refresh)
    : config_(std::move(config)), token_file_refresh_(token_file_refresh) {}

// As in kubectl, credentials that are spelled out win over a plugin.
bool Credentials::uses_plugin() const {
  return config_.exec && config_.token.empty() && config_.token_file.empty() && config_.tls.certificate.empty();
}

Result<std::shared_ptr<const Identity>> Credentials::current(const net::Deadline& deadline) {
  std::unique_lock lock(mutex_);
  if (!reloaded_.wait_for(lock, deadline.stop(), deadline.remaining(), [this] { return !is_reloading_; })) {
    if (deadline.stop().stop_requested()) return Error{Code::Cancelled, "", "cancelled"};
    return Error{Code::CredentialsUnavailable, "", "timed out waiting for new credentials"};
  }
  if (net::Clock::now() < loaded_.fresh_until) return loaded_.identity;

  is_reloading_ = true;
  const std::shared_ptr<const Identity> previous = loaded_.identity;
  lock.unlock();
  const auto loaded = load(previous, deadline);
  lock.lock();
  is_reloading_ = false;
  reloaded_.notify_all();

  QUORATE_TRY(loaded);
  loaded_ = *loaded;
  return loaded_.identity;
}

bool Credentials::reject(const Identity& refused) {
  if (config_.token_file.empty() && !uses_plugin()) return false;
  const std::lock_guard lock(mutex_);
  if (loaded_.identity.get() == &refused) loaded_.fresh_until = net::Clock::time_point::min();
  return true;
}

Result<Credentials::Loaded> Credentials::load(const std::shared_ptr<const Identity>& previous,
                                              const net::Deadline& deadline) const {
  Loaded loaded;
  std::string token = config_.token;
  net::ClientTls tls = config_.tls;
  if (!config_.token_file.empty()) {
    // While the file is being replaced, the last token is the best there is.
    const auto read = read_token(config_.token_file);
    if (!read && !previous) return read.error();
    token = read ? *read : previous->token;
    loaded.fresh_until = net::Clock::now() + token_file_refresh_;
  } else if (uses_plugin()) {
    auto credential = run_exec_plugin(*config_.exec, deadline);
    QUORATE_TRY(credential);
    token = std::move(credential->token);
    tls.certificate = std::move(credential->certificate);
    tls.key = std::move(credential->key);
    if (credential->expiry) {
      loaded.fresh_until = net::Clock::now() + std::clamp(*credential->expiry - wall_clock(), 0ms, kLongestValidity);
    }
  }

  const auto http =
      previous && previous->certificate == tls.certificate
          ? previous->http
          : net::HttpClient::create(
                {.url = config_.server, .tls = tls, .max_idle_connections = kIdleConnections, .proxy = config_.proxy});
  if (!http) return Error{Code::InvalidConfig, http.error().operation, http.error().cause};
  loaded.identity = std::make_shared<const Identity>(Identity{*http, std::move(token), std::move(tls.certificate)});
  return loaded;
}

}  // namespace quorate::kube
