#include <algorithm>

#include "backup/stores/credentials.h"
#include "backup/stores/crypto.h"
#include "lib/base/base64.h"
#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/trimmed.h"

namespace quorate::stores {
namespace {

constexpr const char* kStorageScope = "https://www.googleapis.com/auth/devstorage.read_write";
constexpr const char* kPlatformScope = "https://www.googleapis.com/auth/cloud-platform";
constexpr const char* kIssuer = "Google's token service";

Error unusable(std::string_view why) { return invalid_store(format("Google's credentials {}", why)); }

std::string base64url(std::string_view bytes) {
  std::string text = base64_encode(bytes);
  std::erase(text, '=');
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  return text;
}

std::string token_url(const json::value& account) {
  const std::string url = json::text(account, "/token_uri");
  return url.empty() ? "https://oauth2.googleapis.com/token" : url;
}

Result<std::string> sign_claims(const json::value& account) {
  // A little early, since Google refuses a token from its future.
  const int64_t issued = std::chrono::floor<std::chrono::seconds>(wall_clock() - 10s).time_since_epoch().count();
  const json::object head{{"alg", "RS256"}, {"typ", "JWT"}, {"kid", json::text(account, "/private_key_id")}};
  const json::object claims{{"iss", json::text(account, "/client_email")},
                            {"scope", kStorageScope},
                            {"aud", token_url(account)},
                            {"iat", issued},
                            {"exp", issued + 3600}};
  const std::string text = base64url(json::dump(head)) + "." + base64url(json::dump(claims));
  const auto signature = sign_with_rsa(json::text(account, "/private_key"), text);
  if (!signature) return unusable("have no usable private_key: " + signature.error().cause);
  return text + "." + base64url(*signature);
}

Result<Identity> service_account(const json::value& account, const Config& config) {
  if (json::text(account, "/client_email").empty()) return unusable("have no client_email");
  QUORATE_TRY(sign_claims(account));
  return Identity([=](const std::stop_token& stop) -> Result<Credential> {
    const auto assertion = sign_claims(account);
    QUORATE_TRY(assertion);
    return ask_for_token(
        {.issuer = kIssuer,
         .method = "POST",
         .url = token_url(account),
         .form = {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"}, {"assertion", *assertion}},
         .secrets = {*assertion}},
        config, stop);
  });
}

// What `gcloud auth application-default login` leaves.
Identity authorized_user(const json::value& account, const Config& config) {
  Question question{
      .issuer = kIssuer, .method = "POST", .url = token_url(account), .form = {{"grant_type", "refresh_token"}}};
  for (const char* field : {"client_id", "client_secret", "refresh_token"}) {
    question.form[field] = json::text(account, format("/{}", field));
  }
  question.secrets = {question.form["client_secret"], question.form["refresh_token"]};
  return [=](const std::stop_token& stop) { return ask_for_token(question, config, stop); };
}

Result<std::string> read_subject_token(const json::value& source, const Config& config, const std::stop_token& stop) {
  const Assertion assertion{config.text({"token"}), json::text(source, "/file")};
  auto content = assertion.read();
  if (assertion.empty()) {
    const auto headers = json::strings(source, "/headers");
    const auto response = ask({.issuer = "the credential_source",
                               .url = json::text(source, "/url"),
                               .headers = {headers.begin(), headers.end()}},
                              config, stop);
    QUORATE_TRY(response);
    content = trimmed(response->body);
  }
  if (!content || json::text(source, "/format/type") != "json") return content;
  const auto document = json::parse(*content);
  std::string token =
      document ? json::text(*document, "/" + json::text(source, "/format/subject_token_field_name")) : "";
  if (token.empty()) return no_credential_from("the credential_source");
  return token;
}

Result<Credential> impersonate(const std::string& url, const std::string& token, const Config& config,
                               const std::stop_token& stop) {
  const std::string issuer = "Google's IAM credentials service";
  const auto response = ask({.issuer = issuer,
                             .method = "POST",
                             .url = url,
                             .headers = {{"authorization", "Bearer " + token}, {"content-type", "application/json"}},
                             .body = format(R"({{"scope":["{}"]}})", kStorageScope),
                             .secrets = {token}},
                            config, stop);
  QUORATE_TRY(response);
  const auto answer = json::parse(response->body);
  if (!answer) return no_credential_from(issuer);
  const auto expiry = parse_time(json::text(*answer, "/expireTime"));
  if (!expiry || json::text(*answer, "/accessToken").empty()) return no_credential_from(issuer);
  return Credential{.token = json::text(*answer, "/accessToken"), .expiry = *expiry};
}

Result<Identity> external_account(const json::value& account, const Config& config) {
  const json::value& source = json::at(account, "/credential_source");
  const bool has_source = !(config.text({"token"}) + json::text(source, "/file") + json::text(source, "/url")).empty();
  if (!has_source || !json::text(source, "/environment_id").empty()) {
    return unusable("need a credential_source that is a file or a URL");
  }
  if (json::text(account, "/token_url").empty()) return unusable("have no token_url");
  return Identity([=](const std::stop_token& stop) -> Result<Credential> {
    const auto subject = read_subject_token(json::at(account, "/credential_source"), config, stop);
    QUORATE_TRY(subject);
    Question exchange{.issuer = kIssuer,
                      .method = "POST",
                      .url = json::text(account, "/token_url"),
                      .form = {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                               {"audience", json::text(account, "/audience")},
                               {"scope", kPlatformScope},
                               {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                               {"subject_token_type", json::text(account, "/subject_token_type")},
                               {"subject_token", *subject}},
                      .secrets = {*subject}};
    // A workforce pool belongs to no project, so one must be named for its quota.
    if (const std::string project = json::text(account, "/workforce_pool_user_project"); !project.empty()) {
      exchange.form["options"] = json::dump(json::from_strings({{"userProject", project}}));
    }
    auto federated = ask_for_token(exchange, config, stop);
    const std::string impersonation = json::text(account, "/service_account_impersonation_url");
    if (!federated || impersonation.empty()) return federated;
    return impersonate(impersonation, federated->token, config, stop);
  });
}

Result<Identity> described_by(std::string_view text, const Config& config) {
  const auto account = json::parse(text);
  if (!account) return unusable("are not JSON");
  const std::string type = json::text(*account, "/type");
  if (type == "service_account") return service_account(*account, config);
  if (type == "external_account") return external_account(*account, config);
  if (type == "authorized_user") return authorized_user(*account, config);
  return unusable("must have the type service_account, external_account or authorized_user");
}

Result<Identity> described_in_file(const std::string& path, const Config& config) {
  const auto text = read_file(path);
  if (!text) return unusable("cannot be read: " + text.error().message());
  return described_by(trimmed(*text), config);
}

Identity metadata_server(const Config& config) {
  const std::string url = complete_url(config.text({"GCE_METADATA_HOST"}, "169.254.169.254"), "http");
  const Question question{.issuer = "Google's metadata server",
                          .route = Route::Metadata,
                          .url = url + "/computeMetadata/v1/instance/service-accounts/default/token",
                          .headers = {{"metadata-flavor", "Google"}}};
  return [=](const std::stop_token& stop) {
    auto token = ask_for_token(question, config, stop);
    if (!token) token = for_want_of_credentials(token.error());
    return token;
  };
}

}  // namespace

Result<Identity> google_identity(const Config& config) {
  const std::string text = config.text({"serviceaccount.json", "credentialsConfig"});
  if (!text.empty()) return described_by(text, config);
  const std::string path = config.text({"GOOGLE_APPLICATION_CREDENTIALS"});
  if (path.empty()) return metadata_server(config);
  QUORATE_TRY(described_in_file(path, config));
  return Identity([=](const std::stop_token& stop) -> Result<Credential> {
    const auto current = described_in_file(path, config);
    if (!current) return Error{Code::StoreRefused, "", current.error().cause};
    return (*current)(stop);
  });
}

}  // namespace quorate::stores
