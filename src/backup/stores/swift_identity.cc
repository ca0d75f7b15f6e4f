#include <algorithm>
#include <cstdlib>

#include "backup/stores/credentials.h"
#include "lib/base/format.h"
#include "lib/base/json.h"

namespace quorate::stores {
namespace {

// Swift's own tempauth, which Ceph speaks too.
Result<Identity> version_1(const std::string& url, const Config& config) {
  const std::string user = config.text({"username", "ST_USER", "OS_USERNAME"});
  const std::string key = config.text({"password", "ST_KEY", "OS_PASSWORD"});
  if (user.empty() || key.empty()) return invalid_store("Swift needs username and password");
  const Question question{.issuer = "Swift's authentication",
                          .route = Route::Store,
                          .url = url,
                          .headers = {{"x-auth-user", user}, {"x-auth-key", key}},
                          .secrets = {key}};
  return Identity([=](const std::stop_token& stop) -> Result<Credential> {
    const auto response = ask(question, config, stop);
    QUORATE_TRY(response);
    const std::string lifetime = header(response->headers, "x-auth-token-expires");
    const int64_t seconds = lifetime.empty() ? 3600 : std::strtol(lifetime.c_str(), nullptr, 10);
    Credential credential{
        .token = header(response->headers, "x-auth-token"),
        .url = config.text({"endpoint", "OS_STORAGE_URL"}, header(response->headers, "x-storage-url")),
        .expiry = wall_clock() + std::chrono::seconds(std::clamp<int64_t>(seconds, 0, 86'400))};
    if (credential.token.empty() || credential.url.empty()) return no_credential_from(question.issuer);
    return credential;
  });
}

// By the first of `keys` that has a value, whether that is an ID or a name.
json::object domain_of(const Config& config, Config::Names keys) {
  for (const Config& source : {config.secret_alone(), config}) {
    for (const char* key : keys) {
      const std::string value = source.text({key});
      if (!value.empty()) return {{std::string_view(key).ends_with("ID") ? "id" : "name", value}};
    }
  }
  return {{"id", "default"}};
}

json::object user_of(const Config& config) {
  return {{"name", config.text({"username", "OS_USERNAME"})},
          {"domain", domain_of(config, {"userDomainID", "userDomainName", "OS_USER_DOMAIN_ID", "OS_USER_DOMAIN_NAME",
                                        "domainID", "domainName", "OS_DOMAIN_ID", "OS_DOMAIN_NAME"})}};
}

json::object identity_by(const char* method, json::object proof) {
  return {{"methods", json::array{method}}, {method, std::move(proof)}};
}

// It carries its own project.
Result<json::object> by_application_credential(const std::string& secret, const Config& config) {
  const std::string id = config.text({"applicationCredentialID", "OS_APPLICATION_CREDENTIAL_ID"});
  const std::string name = config.text({"applicationCredentialName", "OS_APPLICATION_CREDENTIAL_NAME"});
  json::object proof{{"secret", secret}};
  if (!id.empty()) {
    proof["id"] = id;
  } else if (!name.empty() && !config.text({"username", "OS_USERNAME"}).empty()) {
    proof["name"] = name;
    proof["user"] = user_of(config);
  } else {
    return invalid_store(
        "applicationCredentialSecret needs applicationCredentialID, or applicationCredentialName and username");
  }
  return json::object{{"identity", identity_by("application_credential", std::move(proof))}};
}

Result<json::object> by_password(const std::string& password, const Config& config) {
  if (config.text({"username", "OS_USERNAME"}).empty()) return invalid_store("password needs username");
  const std::string id = config.text({"tenantID", "OS_PROJECT_ID", "OS_TENANT_ID"});
  const std::string name = config.text({"tenantName", "OS_PROJECT_NAME", "OS_TENANT_NAME"});
  if (id.empty() && name.empty()) return invalid_store("Keystone needs tenantName or tenantID");
  json::object project{{id.empty() ? "name" : "id", id.empty() ? name : id}};
  if (id.empty()) {
    project["domain"] = domain_of(config, {"domainID", "domainName", "OS_PROJECT_DOMAIN_ID", "OS_PROJECT_DOMAIN_NAME",
                                           "OS_DOMAIN_ID", "OS_DOMAIN_NAME"});
  }
  json::object user = user_of(config);
  user["password"] = password;
  return json::object{{"identity", identity_by("password", json::object{{"user", std::move(user)}})},
                      {"scope", json::object{{"project", std::move(project)}}}};
}

Result<std::string> find_store(const json::value& answer, const Config& config) {
  if (std::string given = config.text({"endpoint", "OS_STORAGE_URL"}); !given.empty()) return given;
  const std::string region = config.text({"region", "OS_REGION_NAME"});
  std::string interface = config.text({"OS_INTERFACE"}, "public");
  if (interface.ends_with("URL")) interface.resize(interface.size() - 3);  // as Keystone v2 spelled it
  for (const json::value& service : json::items(answer, "/token/catalog")) {
    if (json::text(service, "/type") != "object-store") continue;
    for (const json::value& endpoint : json::items(service, "/endpoints")) {
      const bool is_here =
          region.empty() || json::text(endpoint, "/region") == region || json::text(endpoint, "/region_id") == region;
      if (is_here && json::text(endpoint, "/interface") == interface) return json::text(endpoint, "/url");
    }
  }
  return Error{Code::StoreError, "",
               format("Keystone's catalog has no {} object-store in {}", interface,
                      region.empty() ? "any region" : "the region " + region)};
}

Result<Identity> keystone(const std::string& url, const Config& config) {
  std::string application;
  std::string password;
  for (const Config& source : {config.secret_alone(), config}) {
    application = source.text({"applicationCredentialSecret", "OS_APPLICATION_CREDENTIAL_SECRET"});
    password = source.text({"password", "OS_PASSWORD"});
    if (!application.empty() || !password.empty()) break;
  }
  if (application.empty() && password.empty())
    return invalid_store("Swift needs password or applicationCredentialSecret");
  const auto request =
      application.empty() ? by_password(password, config) : by_application_credential(application, config);
  QUORATE_TRY(request);
  const Question question{.issuer = "Keystone",
                          .route = Route::Store,
                          .method = "POST",
                          .url = url + (url.ends_with("/v3") ? "" : "/v3") + "/auth/tokens",
                          .headers = {{"content-type", "application/json"}},
                          .body = json::dump(json::object{{"auth", *request}}),
                          .secrets = {application, password}};
  return Identity([=](const std::stop_token& stop) -> Result<Credential> {
    const auto response = ask(question, config, stop);
    QUORATE_TRY(response);
    const auto answer = json::parse(response->body);
    if (!answer) return no_credential_from(question.issuer);
    const auto expiry = parse_time(json::text(*answer, "/token/expires_at"));
    const std::string token = header(response->headers, "x-subject-token");
    if (!expiry || token.empty()) return no_credential_from(question.issuer);
    const auto store = find_store(*answer, config);
    QUORATE_TRY(store);
    return Credential{.token = token, .url = *store, .expiry = *expiry};
  });
}

}  // namespace

Result<Identity> swift_identity(const Config& config) {
  const std::string given = config.text({"authURL", "OS_AUTH_URL", "ST_AUTH"});
  if (given.empty()) return invalid_store("Swift needs authURL");
  const std::string url = complete_url(given, "https");
  QUORATE_TRY(Endpoint::create(url, config));
  const bool looks_old = url.ends_with("/v1.0") || url.ends_with("/v1") || url.ends_with("/1.0");
  const std::string version = config.text({"authVersion", "ST_AUTH_VERSION"}, looks_old ? "1" : "3");
  if (version.starts_with('1')) return version_1(url, config);
  if (version.starts_with('3') && !url.ends_with("/v2.0")) return keystone(url, config);
  return invalid_store("Swift's authentication must be version 1, or Keystone's version 3");
}

}  // namespace quorate::stores
