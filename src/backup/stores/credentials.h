#pragma once

#include <functional>
#include <mutex>
#include <optional>

#include "backup/stores/endpoint.h"

namespace quorate::stores {

struct Credential {
  std::string id;      // of an access key
  std::string secret;  // signs requests
  std::string token;   // is sent with them
  std::string url;     // of the store, where the issuer tells it
  Time expiry = Time::max();
};

// The `id` of Azure's credentials that are no bearer token.
inline constexpr const char* kAzureSharedKey = "SharedKey";
inline constexpr const char* kAzureAccessSignature = "SharedAccessSignature";

// Where credentials come from. It reads its files anew at each call.
using Identity = std::function<Result<Credential>(const std::stop_token&)>;

Identity fixed_identity(Credential credential);

// Each takes the first way that the Secret configures, else the environment, else the cloud's metadata service.
// They fail with InvalidStore, and make no connection.
Result<Identity> aws_identity(const Config& config, const std::string& region);
Result<Identity> azure_identity(const Config& config);
Result<Identity> google_identity(const Config& config);
Result<Identity> swift_identity(const Config& config);

// Keeps a credential until shortly before it expires. Thread-safe.
class CredentialCache {
 public:
  explicit CredentialCache(Identity identity) : identity_(std::move(identity)) {}

  Result<Credential> get(Time now, const std::stop_token& stop);
  // After a refusal. False if a new one would be the same.
  bool forget();

 private:
  const Identity identity_;
  std::mutex mutex_;  // held while fetching, so that many callers make one request
  std::optional<Credential> held_;
  Time renewal_;
};

// A request to an issuer of credentials.
struct Question {
  std::string issuer;  // its name in errors
  Route route = Route::Identity;
  std::string method = "GET";
  std::string url;  // may have a query
  net::Headers headers;
  Query form;  // the body, unless it is empty
  std::string body;
  std::vector<std::string> secrets;  // kept out of errors, should the issuer repeat them
  // The code of a failure that this issuer means otherwise than its status says; else null.
  Code (*special_code)(const net::Response&) = nullptr;
};

// Only a 2xx answer is a success. A refusal is StoreRefused, and what may pass has a code that is tried again.
Result<net::Response> ask(const Question& question, const Config& config, const std::stop_token& stop);
// For an answer in the form of OAuth 2.0.
Result<Credential> ask_for_token(const Question& question, const Config& config, const std::stop_token& stop);

// Proof of who this workload is: a value, or else a file that its platform keeps fresh.
struct Assertion {
  std::string value;
  std::string file;

  [[nodiscard]] bool empty() const { return value.empty() && file.empty(); }
  Result<std::string> read() const;
};

Error no_credential_from(const std::string& issuer);
// A metadata service is the last resort, so its failure most often means a Secret that was forgotten.
Error for_want_of_credentials(const Error& error);

}  // namespace quorate::stores
