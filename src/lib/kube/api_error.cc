#include "lib/kube/api_error.h"

#include <vector>

#include "lib/base/base64.h"
#include "lib/base/format.h"

namespace quorate::kube {
namespace {

constexpr size_t kLongestCause = 2048;
constexpr size_t kShortestSecret = 4;  // anything shorter turns up in a message by chance

Code reason_for(int64_t http_status) {
  switch (http_status) {
    case 400: return Code::BadRequest;
    case 401: return Code::Unauthorized;
    case 403: return Code::Forbidden;
    case 404: return Code::NotFound;
    case 405: return Code::MethodNotAllowed;
    case 409: return Code::Conflict;
    case 410: return Code::Expired;
    case 413: return Code::RequestEntityTooLarge;
    case 422: return Code::Invalid;
    case 429: return Code::TooManyRequests;
    case 502:
    case 503: return Code::ServiceUnavailable;
    case 504: return Code::Timeout;
    default: return http_status >= 500 ? Code::InternalError : Code::UnexpectedResponse;
  }
}

void redact(std::string& text, std::string_view secret) {
  constexpr std::string_view kMark = "[redacted]";
  if (secret.size() < kShortestSecret) return;
  for (size_t at = text.find(secret); at != std::string::npos; at = text.find(secret, at + kMark.size())) {
    text.replace(at, secret.size(), kMark);
  }
}

void redact_values(std::string& text, const json::value& values) {
  if (values.is_object()) {
    for (const auto& entry : values.get_object()) redact_values(text, entry.value());
  } else if (values.is_string()) {
    const std::string_view value = values.get_string();
    redact(text, value);
    redact(text, base64_encode(value));
    if (const auto decoded = base64_decode(value)) redact(text, *decoded);
  }
}

json::value status_in(const net::Response& response) {
  auto body = json::parse(response.body);
  return body && json::text(*body, "/kind") == "Status" ? std::move(*body) : json::value();
}

Error read_refusal(const net::Request& request, const net::Response& response) {
  const json::value status = status_in(response);
  Error error = status.is_null()
                    ? Error{reason_for(response.status), "", format("HTTP {}: {}", response.status, response.body)}
                    : error_from_status(status);
  if (const auto header = request.headers.find("Authorization"); header != request.headers.end()) {
    redact(error.cause, std::string_view(header->second).substr(header->second.find(' ') + 1));
  }
  return error;
}

}  // namespace

Error error_from_status(const json::value& status) {
  Code code = parse_code(json::text(status, "/reason"));
  if (code == Code::None || code == Code::Unknown) code = reason_for(json::integer(status, "/code"));
  return {code, "", json::text(status, "/message")};
}

Error error_from_response(const net::Request& request, const net::Response& response) {
  Error error = read_refusal(request, response);
  error.cause = shorten(error.cause, kLongestCause);
  return error;
}

Error error_about_secret(const net::Request& request, const net::Response& response) {
  Error error = read_refusal(request, response);
  const int code = response.status;
  const bool is_about_content = code != 401 && code != 403 && code != 404 && code != 409 && code != 429;
  if (is_about_content) {
    // The server prints what it could not read or validate, in forms that no search would find.
    const json::value status = status_in(response);
    std::vector<std::string> parts{format("HTTP {}; the message is withheld, as it may quote the Secret", code)};
    for (const json::value& cause : json::items(status, "/details/causes")) {
      parts.push_back(format("{}: {}", json::text(cause, "/field"), json::text(cause, "/reason")));
    }
    error.cause = join(parts, "; ");
  }
  // An admission policy may quote anything.
  if (const auto sent = json::parse(request.body)) {
    redact_values(error.cause, json::at(*sent, "/data"));
    redact_values(error.cause, json::at(*sent, "/stringData"));
    for (const json::value& step : json::items(*sent, "")) redact_values(error.cause, json::at(step, "/value"));
  }
  error.cause = shorten(error.cause, kLongestCause);
  return error;
}

}  // namespace quorate::kube
