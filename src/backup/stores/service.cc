#include "backup/stores/service.h"

#include <algorithm>
#include <charconv>
#include <random>

#include "lib/base/format.h"

namespace quorate::stores {
namespace {

constexpr Duration kLongestSilence = 30s;
constexpr Duration kLongestSilenceInCleanup = 2s;
constexpr Duration kLongestPause = 5s;
constexpr Duration kLongestAskedPause = 30s;
constexpr Duration kLongestRetrying = 45s;  // attempts that each time out must not add up to minutes
constexpr Duration kLongestDoubt = 10s;     // of a refusal, which is most often meant

bool is_one_of(Code code, std::initializer_list<Code> codes) { return std::ranges::find(codes, code) != codes.end(); }

bool may_pass(const Error& error) {
  return is_one_of(error.code, {Code::Unreachable, Code::ConnectionLost, Code::Timeout, Code::Busy});
}

Code code_of(int status, const Call& call) {
  switch (status) {
    case 401:
    case 403: return Code::StoreRefused;
    case 404: return call.if_absent;
    case 407: return Code::ProxyRefused;
    case 408:
    case 429:
    case 499: return Code::Busy;  // the server gave up on the request before it had all of it
    case 412: return Code::Replaced;
    case 501: return Code::StoreError;
    case 507: return Code::StoreFull;
    default: return status >= 500 ? Code::Busy : Code::StoreError;
  }
}

// The stores give seconds, and never HTTP's other form, a date.
Duration pause_asked_by(const net::Response& response) {
  const std::string text = header(response.headers, "retry-after");
  uint32_t seconds = 0;
  std::from_chars(text.data(), text.data() + text.size(), seconds);
  return std::min<Duration>(std::chrono::seconds(seconds), kLongestAskedPause);
}

}  // namespace

bool Retries::allow_after(const Error& error, Duration asked) {
  const net::Clock::time_point now = net::Clock::now();
  if (first_failure_ == net::Clock::time_point()) first_failure_ = now;
  const bool is_doubted = error.code == Code::RefusedForNow;
  if (!may_pass(error) && !is_doubted) return false;
  if (--attempts_left_ <= 0 || now - first_failure_ >= (is_doubted ? kLongestDoubt : kLongestRetrying)) return false;
  std::random_device entropy;
  const Duration jitter(std::uniform_int_distribution<Duration::rep>(0, pause_.count() / 2)(entropy));
  net::sleep_for(std::max(pause_, asked) + jitter, stop_);  // the next attempt reports a stop
  pause_ = std::min(2 * pause_, kLongestPause);
  return true;
}

Result<net::Response> Service::call(const Call& call) {
  auto answer = persist(call, true);
  QUORATE_TRY(answer);
  return std::move(answer->response);
}

Result<net::Download> Service::open(const Call& call) { return persist(call, false); }

Result<net::Download> Service::persist(const Call& call, bool whole) {
  Retries retries(call.is_cleanup ? 1 : options_.attempts, options_.stop);
  bool has_renewed = false;
  while (true) {
    const auto credential = credentials_.get(wall_clock(), options_.stop);
    Duration asked_pause{};
    auto answer = credential ? attempt(call, *credential, whole, asked_pause) : credential.error();
    if (answer) return answer;
    // A token may be revoked before its time.
    if (credential && answer.failed_with(Code::StoreRefused) && !std::exchange(has_renewed, true) &&
        credentials_.forget()) {
      continue;
    }
    if (!retries.allow_after(answer.error(), asked_pause)) return answer;
  }
}

Result<net::Download> Service::attempt(const Call& call, const Credential& credential, bool whole,
                                       Duration& asked_pause, bool may_follow) {
  const auto ready = sign(call, credential);
  QUORATE_TRY(ready);
  auto answer = call.is_cleanup ? ready->client.open(ready->request, call.body, kLongestSilenceInCleanup)
                                : ready->client.open(ready->request, call.body, kLongestSilence, options_.stop);
  if (whole) {
    auto response = read_whole(std::move(answer));
    if (response && response->ok()) unwrap(call, *response);
    answer = response ? Result<net::Download>(net::Download{std::move(*response)}) : response.error();
  }
  const std::string host = header(ready->request.headers, "host");
  if (!answer) return Error{answer.error().code, "", format("{}: {}", host, answer.error().cause)};

  const net::Response& response = answer->response;
  if (response.ok() || response.status == call.also_accepts) return answer;
  if (may_follow && follow(response)) return attempt(call, credential, whole, asked_pause, false);
  asked_pause = pause_asked_by(response);
  const ServiceError service_error = explain(response);
  const std::string reason = quotable(service_error.text, {credential.secret, credential.token});
  return Error{service_error.code == Code::None ? code_of(response.status, call) : service_error.code, "",
               format("{} answered {}{}{}", host, response.status, reason.empty() ? "" : ": ", reason)};
}

Error as_store_error(std::string operation, const Error& error) {
  Code code = error.code;
  if (may_pass(error) || is_one_of(code, {Code::TlsError, Code::ProxyRefused})) {
    code = Code::StoreUnreachable;
  } else if (code == Code::RefusedForNow) {
    code = Code::StoreRefused;
  } else if (!is_one_of(code,
                        {Code::NotFound, Code::StoreMissing, Code::StoreRefused, Code::StoreFull, Code::Cancelled})) {
    code = Code::StoreError;
  }
  return {code, std::move(operation), error.cause};
}

}  // namespace quorate::stores
