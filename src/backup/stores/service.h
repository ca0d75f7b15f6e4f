#pragma once

#include <memory>

#include "backup/stores/credentials.h"
#include "lib/net/deadline.h"

namespace quorate::stores {

// One request to a store. Every one is safe to repeat.
struct Call {
  std::string method = "GET";
  std::string path;  // escaped
  Query query;
  net::Headers headers;  // in lower case
  std::string_view body;

  Code if_absent = Code::NotFound;  // the code of a 404
  int also_accepts = 0;             // a status beside 2xx
  bool is_cleanup = false;          // tried once and briefly, even after a stop

  [[nodiscard]] std::string target() const { return query.empty() ? path : path + "?" + encode(query); }
};

struct SignedRequest {
  net::HttpClient client;
  net::Request request;
};

// Why a store says that it failed.
struct ServiceError {
  std::string name;  // the store's own, such as "NoSuchKey"
  std::string text;
  Code code = Code::None;  // ours, where the status alone would mislead
};

// Pauses that double, for failures that may pass.
class Retries {
 public:
  Retries(int attempts, std::stop_token stop) : attempts_left_(attempts), stop_(std::move(stop)) {}
  // Waits, at least as long as the server has asked for, and tells whether to try again.
  bool allow_after(const Error& error, Duration asked = {});

 private:
  int attempts_left_;
  std::stop_token stop_;
  Duration pause_ = 100ms;
  net::Clock::time_point first_failure_;
};

// What all remote stores share.
struct ServiceOptions {
  Identity identity;
  int attempts = 0;
  int page_size = 0;
  std::stop_token stop;
};

// Makes calls: signs them, renews credentials, tries again, and names failures. Errors have no operation yet, and may
// have a code of the network's; `as_store_error` settles both.
class Service {
 public:
  explicit Service(const ServiceOptions& options) : options_(options), credentials_(options.identity) {}
  virtual ~Service() = default;

  Result<net::Response> call(const Call& call);
  // Leaves the body of a success to be read.
  Result<net::Download> open(const Call& call);

  [[nodiscard]] const ServiceOptions& options() const { return options_; }

 private:
  virtual Result<SignedRequest> sign(const Call& call, const Credential& credential) = 0;
  // A server that is slow to act may announce success first, and put the outcome in the body. This gives such an answer
  // the status that it would have had. It never sees a download.
  virtual void unwrap(const Call& /*call*/, net::Response& /*success*/) const {}
  [[nodiscard]] virtual ServiceError explain(const net::Response& response) const = 0;
  // Whether a failure says where the call belongs, and later calls now go there.
  virtual bool follow(const net::Response& /*failure*/) { return false; }

  Result<net::Download> persist(const Call& call, bool whole);
  Result<net::Download> attempt(const Call& call, const Credential& credential, bool whole, Duration& asked_pause,
                                bool may_follow = true);

  const ServiceOptions options_;
  CredentialCache credentials_;
};

// With one of the codes that Store promises.
Error as_store_error(std::string operation, const Error& error);

}  // namespace quorate::stores
