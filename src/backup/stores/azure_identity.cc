#include "backup/stores/credentials.h"
#include "lib/base/base64.h"
#include "lib/base/format.h"
#include "lib/net/url.h"

namespace quorate::stores {
namespace {

constexpr std::string_view kResource = "https://storage.azure.com/";

// `field` is the form's name for the proof: a federated token, or the application's secret.
Result<Identity> application_identity(const Config& config, const std::string& field, const Assertion& proof) {
  const std::string tenant = config.text({"tenantID", "AZURE_TENANT_ID"});
  const std::string client = config.text({"clientID", "AZURE_CLIENT_ID"});
  if (tenant.empty() || client.empty()) return invalid_store("an Azure identity needs tenantID and clientID");
  const std::string authority =
      complete_url(config.text({"AZURE_AUTHORITY_HOST"}, "login.microsoftonline.com"), "https");
  return Identity([=](const std::stop_token& stop) -> Result<Credential> {
    const auto value = proof.read();
    QUORATE_TRY(value);
    Question question{.issuer = "Microsoft Entra",
                      .method = "POST",
                      .url = format("{}/{}/oauth2/v2.0/token", authority, net::escape(tenant)),
                      .form = {{"grant_type", "client_credentials"},
                               {"client_id", client},
                               {"scope", format("{}.default", kResource)},
                               {field, *value}},
                      .secrets = {*value}};
    if (field == "client_assertion") {
      question.form["client_assertion_type"] = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer";
    }
    return ask_for_token(question, config, stop);
  });
}

// It gives both while it is being updated, but another cloud's metadata service gives 404 for good.
Code code_from_metadata(const net::Response& failure) {
  if (failure.status == 404) return Code::RefusedForNow;
  return failure.status == 410 ? Code::Busy : Code::None;
}

Identity managed_identity(const Config& config) {
  Query query{{"api-version", "2018-02-01"}, {"resource", std::string(kResource)}};
  if (std::string client = config.text({"clientID", "AZURE_CLIENT_ID"}); !client.empty()) {
    query["client_id"] = std::move(client);
  }
  const std::string url = complete_url(config.text({"AZURE_POD_IDENTITY_AUTHORITY_HOST"}, "169.254.169.254"), "http");
  const Question question{.issuer = "Azure's metadata service",
                          .route = Route::Metadata,
                          .url = url + "/metadata/identity/oauth2/token?" + encode(query),
                          .headers = {{"metadata", "true"}},
                          .special_code = code_from_metadata};
  return [=](const std::stop_token& stop) {
    auto token = ask_for_token(question, config, stop);
    if (!token) token = for_want_of_credentials(token.error());
    return token;
  };
}

// Null if `source` configures none.
Result<Identity> configured_identity(const Config& source, const Config& config) {
  if (const std::string key = source.text({"storageKey", "AZURE_STORAGE_KEY"}); !key.empty()) {
    const auto bytes = base64_decode(key);
    if (!bytes) return invalid_store("storageKey is not base64");
    return fixed_identity({.id = kAzureSharedKey, .secret = *bytes});
  }
  if (const std::string query = source.text({"sasToken", "AZURE_STORAGE_SAS_TOKEN"}); !query.empty()) {
    return fixed_identity({.id = kAzureAccessSignature, .token = query.substr(query.starts_with('?') ? 1 : 0)});
  }
  const Assertion federated{source.text({"token"}), source.text({"AZURE_FEDERATED_TOKEN_FILE"})};
  if (!federated.empty()) return application_identity(config, "client_assertion", federated);
  const Assertion secret{source.text({"clientSecret", "AZURE_CLIENT_SECRET"})};
  if (!secret.empty()) return application_identity(config, "client_secret", secret);
  return Identity();
}

}  // namespace

Result<Identity> azure_identity(const Config& config) {
  for (const Config& source : {config.secret_alone(), config}) {
    auto identity = configured_identity(source, config);
    if (!identity || *identity) return identity;
  }
  return managed_identity(config);
}

}  // namespace quorate::stores
