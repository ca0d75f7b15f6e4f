#include "lib/kube/transport.h"

#include <charconv>
#include <optional>

#include "lib/kube/api_error.h"
#include "lib/kube/backoff.h"

namespace quorate::kube {
namespace {

// Unless the server asks for more. A long outage is for the caller to see and report.
constexpr int kUnaskedRepeats = 4;

std::optional<Duration> retry_after(const net::Response& response) {
  const auto header = response.headers.find("retry-after");
  if (header == response.headers.end()) return std::nullopt;
  const std::string& text = header->second;
  uint32_t seconds = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), seconds).ec != std::errc()) return std::nullopt;
  return std::chrono::seconds(seconds);
}

// Decides whether a call that failed is made again, and when.
class RepeatPolicy {
 public:
  explicit RepeatPolicy(bool is_repeatable) : is_repeatable_(is_repeatable) {}

  std::optional<Duration> pause_after(const Result<net::Response>& outcome) {
    if (!outcome)
      return unasked(outcome.failed_with(Code::Unreachable) || repeats(outcome.failed_with(Code::ConnectionLost)));
    const int status = outcome->status;
    const std::optional<Duration> asked = retry_after(*outcome);
    if (status == 429 || (status >= 500 && asked)) return std::max(asked.value_or(0ms), backoff_.next());
    // The API server has a learner among its endpoints, which did nothing, and which only further calls can promote.
    if (status == 500 && outcome->body.find("rpc not supported for learner") != std::string::npos)
      return backoff_.next();
    return unasked(repeats(status >= 502 && status <= 504));
  }

 private:
  [[nodiscard]] bool repeats(bool is_transient) const { return is_repeatable_ && is_transient; }

  std::optional<Duration> unasked(bool is_safe) {
    if (!is_safe || ++unasked_repeats_ > kUnaskedRepeats) return std::nullopt;
    return backoff_.next();
  }

  bool is_repeatable_;
  int unasked_repeats_ = 0;
  Backoff backoff_{100ms, 2s};
};

Error error_of(const Call& call, const Result<net::Response>& outcome) {
  if (outcome) {
    Error error = (call.carries_secret ? error_about_secret : error_from_response)(call.request, *outcome);
    error.operation = call.operation;
    return error;
  }
  const bool keeps_code = outcome.failed_with(Code::Cancelled) || outcome.failed_with(Code::TooLarge);
  return {keeps_code ? outcome.error().code : Code::ApiUnreachable, call.operation, outcome.error().message()};
}

}  // namespace

Transport::Transport(Config config, const ClientOptions& options)
    : credentials_(std::move(config), options.token_file_refresh), user_agent_(options.user_agent) {}

Result<net::Response> Transport::insist(Call& call, const net::Deadline& deadline, bool is_repeatable,
                                        const Attempt& attempt) {
  net::Headers& headers = call.request.headers;
  headers["Accept"] = "application/json";
  headers["User-Agent"] = user_agent_;
  RepeatPolicy policy(is_repeatable);
  bool was_refused = false;
  while (true) {
    const auto current = credentials_.current(deadline);
    if (!current) return Error{current.error().code, call.operation, current.error().message()};
    const Identity& identity = **current;
    headers.erase("Authorization");
    if (!identity.token.empty()) headers["Authorization"] = "Bearer " + identity.token;

    auto outcome = attempt(identity.http, call.request);
    if (outcome && outcome->ok()) return outcome;
    if (outcome && outcome->status == 401 && !std::exchange(was_refused, true) && credentials_.reject(identity))
      continue;

    const std::optional<Duration> pause = policy.pause_after(outcome);
    if (!pause || *pause >= deadline.remaining()) return error_of(call, outcome);
    if (!net::sleep_for(*pause, deadline.stop())) return Error{Code::Cancelled, call.operation, "cancelled"};
  }
}

Result<std::string> Transport::fetch(Call& call, const net::Deadline& deadline) {
  auto response = insist(call, deadline, call.request.method == "GET", [&](const auto& http, const auto& request) {
    return http.send(request, deadline.remaining(), deadline.stop());
  });
  QUORATE_TRY(response);
  return std::move(response->body);
}

Result<json::value> Transport::send(Call call, const net::Deadline& deadline) {
  const auto text = fetch(call, deadline);
  QUORATE_TRY(text);
  auto body = json::parse(*text);
  if (!body || !body->is_object())
    return Error{Code::UnexpectedResponse, call.operation, "the answer is no JSON object"};
  return body;
}

Status Transport::stream(Call call, const net::Deadline& opening, Duration timeout, Duration idle_timeout,
                         const std::function<bool(std::string_view)>& on_line) {
  return insist(call, opening, false, [&](const auto& http, const auto& request) {
    return http.stream(request, timeout, idle_timeout, opening.stop(), on_line);
  });
}

}  // namespace quorate::kube
