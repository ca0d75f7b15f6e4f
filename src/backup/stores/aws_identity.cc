#include "backup/stores/aws.h"
#include "backup/stores/credentials.h"
#include "backup/stores/xml.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "lib/base/trimmed.h"
#include "lib/net/url.h"

namespace quorate::stores {
namespace {

Result<Credential> temporary_key(const std::string& issuer, Credential credential, const std::string& expiration) {
  const auto expiry = parse_time(expiration);
  if (!expiry || credential.id.empty() || credential.secret.empty()) return no_credential_from(issuer);
  credential.expiry = *expiry;
  return credential;
}

Result<Credential> ask_for_key(const Question& question, const Config& config, const std::stop_token& stop) {
  const auto response = ask(question, config, stop);
  QUORATE_TRY(response);
  const auto answer = json::parse(response->body);
  if (!answer) return no_credential_from(question.issuer);
  return temporary_key(
      question.issuer,
      {json::text(*answer, "/AccessKeyId"), json::text(*answer, "/SecretAccessKey"), json::text(*answer, "/Token")},
      json::text(*answer, "/Expiration"));
}

Code code_from_sts(const net::Response& failure) {
  const std::string name = service_error_in_xml(failure.body).name;
  // STS also says this when it could not fetch the keys of the token's issuer.
  if (name == "InvalidIdentityToken") return Code::RefusedForNow;
  return is_passing_aws_error(name) ? Code::Busy : Code::None;
}

Identity web_identity(const Config& config, const std::string& region, const std::string& role,
                      const Assertion& assertion) {
  const std::string url = complete_url(config.text({"stsEndpoint", "AWS_ENDPOINT_URL_STS", "AWS_ENDPOINT_URL"},
                                                   format("sts.{}.{}", region, aws_domain(region))),
                                       "https");
  return [=](const std::stop_token& stop) -> Result<Credential> {
    const auto token = assertion.read();
    QUORATE_TRY(token);
    const auto response = ask({.issuer = "AWS STS",
                               .method = "POST",
                               .url = url,
                               .form = {{"Action", "AssumeRoleWithWebIdentity"},
                                        {"Version", "2011-06-15"},
                                        {"RoleArn", role},
                                        {"RoleSessionName", config.text({"AWS_ROLE_SESSION_NAME"}, "quorate")},
                                        {"WebIdentityToken", *token}},
                               .secrets = {*token},
                               .special_code = code_from_sts},
                              config, stop);
    QUORATE_TRY(response);
    const auto answer = parse_xml(response->body, "AssumeRoleWithWebIdentityResponse");
    if (!answer) return no_credential_from("AWS STS");
    const auto key = answer->document_element().child("AssumeRoleWithWebIdentityResult").child("Credentials");
    return temporary_key(
        "AWS STS",
        {key.child_value("AccessKeyId"), key.child_value("SecretAccessKey"), key.child_value("SessionToken")},
        key.child_value("Expiration"));
  };
}

// EKS Pod Identity, and ECS.
Identity container_identity(const Config& config, const std::string& url, const Assertion& assertion) {
  return [=](const std::stop_token& stop) -> Result<Credential> {
    const auto token = assertion.read();
    QUORATE_TRY(token);
    Question question{
        .issuer = "the container's credential service", .route = Route::Metadata, .url = url, .secrets = {*token}};
    if (!token->empty()) question.headers["authorization"] = *token;
    return ask_for_key(question, config, stop);
  };
}

Identity instance_identity(const Config& config) {
  const std::string url = complete_url(config.text({"AWS_EC2_METADATA_SERVICE_ENDPOINT"}, "169.254.169.254"), "http");
  return [=](const std::stop_token& stop) -> Result<Credential> {
    const std::string issuer = "the EC2 metadata service";
    const auto session = ask({.issuer = issuer,
                              .route = Route::Metadata,
                              .method = "PUT",
                              .url = url + "/latest/api/token",
                              .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "60"}}},
                             config, stop);
    if (!session) return for_want_of_credentials(session.error());
    Question question{.issuer = issuer,
                      .route = Route::Metadata,
                      .url = url + "/latest/meta-data/iam/security-credentials/",
                      .headers = {{"x-aws-ec2-metadata-token", trimmed(session->body)}},
                      .secrets = {trimmed(session->body)}};
    const auto role = ask(question, config, stop);
    if (!role) return for_want_of_credentials(role.error());
    question.url += net::escape(trimmed(role->body));
    return ask_for_key(question, config, stop);
  };
}

// Null if `source` configures none.
Result<Identity> configured_identity(const Config& source, const Config& config, const std::string& region) {
  Credential key{source.text({"accessKeyID", "AWS_ACCESS_KEY_ID"}),
                 source.text({"secretAccessKey", "accessKeySecret", "AWS_SECRET_ACCESS_KEY"}),
                 source.text({"sessionToken", "AWS_SESSION_TOKEN"})};
  if (key.id.empty() != key.secret.empty()) return invalid_store("accessKeyID and secretAccessKey go together");
  if (!key.id.empty()) return fixed_identity(std::move(key));

  if (const std::string role = source.text({"roleARN", "AWS_ROLE_ARN"}); !role.empty()) {
    const Assertion assertion{config.text({"token"}), config.text({"AWS_WEB_IDENTITY_TOKEN_FILE"})};
    if (assertion.empty()) return invalid_store("roleARN needs a token, or AWS_WEB_IDENTITY_TOKEN_FILE");
    return web_identity(config, region, role, assertion);
  }

  const std::string relative = source.text({"AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"});
  const std::string url =
      source.text({"AWS_CONTAINER_CREDENTIALS_FULL_URI"}, relative.empty() ? "" : "http://169.254.170.2" + relative);
  if (url.empty()) return Identity();
  return container_identity(
      config, url,
      {source.text({"AWS_CONTAINER_AUTHORIZATION_TOKEN"}), source.text({"AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"})});
}

}  // namespace

Result<Identity> aws_identity(const Config& config, const std::string& region) {
  for (const Config& source : {config.secret_alone(), config}) {
    auto identity = configured_identity(source, config, region);
    if (!identity || *identity) return identity;
  }
  const auto disabled = config.flag({"AWS_EC2_METADATA_DISABLED"});
  QUORATE_TRY(disabled);
  if (*disabled) return invalid_store("it has no credentials: give accessKeyID and secretAccessKey, or an identity");
  return instance_identity(config);
}

}  // namespace quorate::stores
