#include "backup/stores/credentials.h"

#include <algorithm>
#include <cstdlib>

#include "backup/stores/xml.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/trimmed.h"

namespace quorate::stores {
namespace {

constexpr Duration kRenewalMargin = 5min;
constexpr Duration kPauseAfterFailure = 10s;

std::string reason_in(const std::string& body) {
  const auto document = json::parse(body);
  if (!document) return service_error_in_xml(body).text;
  for (const char* path : {"/error_description", "/error/message", "/error", "/message"}) {
    if (std::string reason = json::text(*document, path); !reason.empty()) return reason;
  }
  return "";
}

Code code_of(const net::Response& failure, const Question& question) {
  const Code special = question.special_code != nullptr ? question.special_code(failure) : Code::None;
  if (special != Code::None) return special;
  if (failure.status >= 500 || failure.status == 429 || failure.status == 408) return Code::Busy;
  // OAuth 2.0 may send these with a 400.
  const auto document = json::parse(failure.body);
  for (const char* path : {"/error", "/error_description"}) {
    const std::string name = document ? json::text(*document, path) : "";
    if (name == "server_error" || name == "temporarily_unavailable" || name == "internal_failure") return Code::Busy;
  }
  return Code::StoreRefused;
}

}  // namespace

Identity fixed_identity(Credential credential) {
  return [held = std::move(credential)](const std::stop_token&) -> Result<Credential> { return held; };
}

Result<Credential> CredentialCache::get(Time now, const std::stop_token& stop) {
  const std::lock_guard lock(mutex_);
  if (held_ && now < renewal_) return *held_;
  auto fresh = identity_(stop);
  if (fresh) {
    held_ = *fresh;
    renewal_ = fresh->expiry - std::min(kRenewalMargin, (fresh->expiry - now) / 2);
    return fresh;
  }
  // An issuer that is down stops nothing while the old credential lasts.
  if (!held_ || now >= held_->expiry) return fresh;
  renewal_ = std::min(now + kPauseAfterFailure, held_->expiry);
  return *held_;
}

bool CredentialCache::forget() {
  const std::lock_guard lock(mutex_);
  if (held_ && held_->expiry == Time::max()) return false;
  held_.reset();
  return true;
}

Result<net::Response> ask(const Question& question, const Config& config, const std::stop_token& stop) {
  const auto [origin, target] = split_origin(question.url);
  const auto endpoint = Endpoint::create(origin, config, question.route);
  if (!endpoint) return Error{Code::StoreError, "", format("{}: {}", question.issuer, endpoint.error().cause)};
  net::Request request{question.method, target.starts_with('/') ? target : "/" + target, question.headers,
                       question.form.empty() ? question.body : encode(question.form)};
  request.headers["host"] = endpoint->host;
  if (!question.form.empty()) request.headers["content-type"] = "application/x-www-form-urlencoded";

  auto response = endpoint->client.send(request, question.route == Route::Metadata ? 5s : 20s, stop);
  const std::string who = format("{} at {}", question.issuer, endpoint->host);
  if (!response) return Error{response.error().code, "", format("{}: {}", who, response.error().cause)};
  if (response->ok()) return response;
  const std::string reason = quotable(reason_in(response->body), question.secrets);
  return Error{code_of(*response, question), "",
               format("{} answered {}{}{}", who, response->status, reason.empty() ? "" : ": ", reason)};
}

Result<Credential> ask_for_token(const Question& question, const Config& config, const std::stop_token& stop) {
  const Time asked = wall_clock();
  const auto response = ask(question, config, stop);
  QUORATE_TRY(response);
  const auto answer = json::parse(response->body);
  if (!answer || json::text(*answer, "/access_token").empty()) return no_credential_from(question.issuer);
  // Azure's metadata service writes the number as a string.
  const std::string quoted = json::text(*answer, "/expires_in");
  const int64_t seconds =
      quoted.empty() ? json::integer(*answer, "/expires_in") : std::strtol(quoted.c_str(), nullptr, 10);
  return Credential{.token = json::text(*answer, "/access_token"),
                    .expiry = asked + std::chrono::seconds(std::clamp<int64_t>(seconds, 0, 86'400))};
}

Result<std::string> Assertion::read() const {
  if (!value.empty() || file.empty()) return value;
  const auto content = read_file(file);
  if (!content) return Error{Code::StoreRefused, "", "the identity's token: " + content.error().message()};
  return trimmed(*content);
}

Error no_credential_from(const std::string& issuer) {
  return {Code::StoreRefused, "", format("the answer of {} holds no credential", issuer)};
}

Error for_want_of_credentials(const Error& error) {
  if (error.code == Code::Cancelled || error.code == Code::Busy) return error;
  // In a new Pod the service may take some seconds to begin answering.
  const bool is_final = error.code == Code::StoreRefused || error.code == Code::StoreError;
  // Issuers also refuse while they start or catch up, so that is tried again for a short while.
  return {is_final ? Code::StoreRefused : Code::RefusedForNow, "",
          "no credentials are configured, and none came from " + error.cause};
}

}  // namespace quorate::stores
