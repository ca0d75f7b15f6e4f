#include <gmock/gmock.h>

#include <mutex>

#include "gcs_mock.h"
#include "lib/base/format.h"
#include "lib/base/json.h"
#include "relay.h"
#include "servers.h"

// Issuers are mocks, written from the clouds' documentation.
namespace quorate::stores::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Answers by method and path, and keeps the last request for each.
class Mock {
 public:
  explicit Mock(bool tls = false)
      : server_(*net::HttpServer::start({.address = "127.0.0.1", .tls = tls},
                                        [this](const net::Request& request) { return handle(request); })),
        url_(format("http{}://127.0.0.1:{}", tls ? "s" : "", server_->port())) {}

  [[nodiscard]] const std::string& url() const { return url_; }
  net::HttpServer& server() { return *server_; }

  void on(const std::string& route, net::Response response) {
    const std::lock_guard lock(mutex_);
    routes_[route].response = std::move(response);
  }
  void on(const std::string& route, std::string body) { on(route, net::Response{.body = std::move(body)}); }
  void refuse_next() {
    const std::lock_guard lock(mutex_);
    refuses_next_ = true;
  }

  net::Request last(const std::string& route) {
    const std::lock_guard lock(mutex_);
    return routes_[route].last;
  }
  std::string field(const std::string& route, const char* name) { return header(last(route).headers, name); }
  int calls(const std::string& route) {
    const std::lock_guard lock(mutex_);
    return routes_[route].calls;
  }

 private:
  struct Entry {
    net::Response response{.status = 404};
    net::Request last;
    int calls = 0;
  };

  net::Response handle(const net::Request& request) {
    const std::lock_guard lock(mutex_);
    Entry& entry = routes_[format("{} {}", request.method, request.path())];
    entry.last = request;
    ++entry.calls;
    return std::exchange(refuses_next_, false) ? net::Response{.status = 401} : entry.response;
  }

  std::mutex mutex_;
  std::map<std::string, Entry> routes_;
  bool refuses_next_ = false;
  std::unique_ptr<net::HttpServer> server_;
  std::string url_;
};

std::string oauth(std::string_view token, std::string_view lifetime = "3600") {
  return format(R"({{"access_token":"{}","expires_in":{}}})", token, lifetime);
}

std::string sts_answer(std::string_view id, Duration lifetime) {
  return format(
      "<AssumeRoleWithWebIdentityResponse><AssumeRoleWithWebIdentityResult><Credentials><AccessKeyId>{0}</AccessKeyId>"
      "<SecretAccessKey>secret</SecretAccessKey><SessionToken>session-{0}</SessionToken><Expiration>{1}</Expiration>"
      "</Credentials></AssumeRoleWithWebIdentityResult></AssumeRoleWithWebIdentityResponse>",
      id, format_time(wall_clock() + lifetime));
}

std::string aws_key(std::string_view id) {
  return format(R"({{"AccessKeyId":"{0}","SecretAccessKey":"secret","Token":"session-{0}","Expiration":"{1}"}})", id,
                format_time(wall_clock() + 1h));
}

class Identities : public testing::Test {
 protected:
  std::shared_ptr<Store> open(const std::string& scheme, const Settings& settings) {
    route = scheme == "gs" ? "DELETE /storage/v1/b/b/o/k" : "DELETE /b/k";
    storage.on(route, "");
    return must_open(scheme + "://b",
                     with({{"endpoint", storage.url()}, {"storageAccount", "a"}, {"maxAttempts", "2"}}, settings));
  }

  // How a call to the store was authorised, or else its error.
  std::string authorization(Store& store) {
    const Status removed = store.remove("k");
    return removed ? storage.field(route, "authorization") : outcome(removed);
  }

  Mock storage;
  Mock issuer;
  Scratch folder;
  std::string route;
};

TEST_F(Identities, AnAwsKeyComesWholeFromTheSecretOrElseFromTheEnvironment) {
  const Variable id("AWS_ACCESS_KEY_ID", "OUTER");
  const Variable secret("AWS_SECRET_ACCESS_KEY", "secret");
  const Variable session("AWS_SESSION_TOKEN", "outer-session");
  const Variable region("AWS_REGION", "eu-west-1");
  EXPECT_THAT(authorization(*open("s3", {})), AllOf(HasSubstr("Credential=OUTER/"), HasSubstr("/eu-west-1/s3/")));
  EXPECT_EQ(storage.field(route, "x-amz-security-token"), "outer-session");
  EXPECT_THAT(authorization(*open("s3", {{"accessKeyID", "INNER"}, {"secretAccessKey", "s"}})), HasSubstr("=INNER/"));
  EXPECT_EQ(storage.field(route, "x-amz-security-token"), "");
}

TEST_F(Identities, AwsWebIdentityRereadsItsTokenOnceTheKeyExpires) {
  const Variable role("AWS_ROLE_ARN", "arn:aws:iam::1:role/backup");
  const Variable file("AWS_WEB_IDENTITY_TOKEN_FILE", folder.write("token", "first\n"));
  const auto store = open("s3", {{"stsEndpoint", issuer.url()}});
  issuer.on("POST /", sts_answer("ONE", 0s));
  EXPECT_THAT(authorization(*store), AllOf(HasSubstr("Credential=ONE/"), HasSubstr("x-amz-security-token")));
  EXPECT_EQ(decode(issuer.last("POST /").body), (Query{{"Action", "AssumeRoleWithWebIdentity"},
                                                       {"Version", "2011-06-15"},
                                                       {"RoleArn", "arn:aws:iam::1:role/backup"},
                                                       {"RoleSessionName", "quorate"},
                                                       {"WebIdentityToken", "first"}}));

  folder.write("token", "second");
  issuer.on("POST /", sts_answer("TWO", 1h));
  for (int i = 0; i < 2; ++i) EXPECT_THAT(authorization(*store), HasSubstr("Credential=TWO/"));
  EXPECT_EQ(storage.field(route, "x-amz-security-token"), "session-TWO");
  EXPECT_EQ(decode(issuer.last("POST /").body)["WebIdentityToken"], "second");
  EXPECT_EQ(issuer.calls("POST /"), 2);
}

TEST_F(Identities, AnIssuersRefusalIsQuotedWithoutTheToken) {
  issuer.on("POST /", {400,
                       {},
                       "<ErrorResponse><Error><Code>InvalidIdentityToken</Code><Message>bad: "
                       "my-jwt</Message></Error></ErrorResponse>"});
  const auto store = open("s3", {{"roleARN", "r"}, {"token", "my-jwt"}, {"stsEndpoint", issuer.url()}});
  EXPECT_THAT(authorization(*store),
              AllOf(StartsWith("StoreRefused"), HasSubstr("InvalidIdentityToken: bad: [hidden]")));
  issuer.on("POST /", {.status = 503});
  EXPECT_THAT(authorization(*store), StartsWith("StoreUnreachable"));
  EXPECT_EQ(issuer.calls("POST /"), 4);
}

TEST_F(Identities, WhatAnIssuerMayNotSayAgainIsAskedAgain) {
  struct Case {
    const char* scheme;
    net::Response failure;
    std::string reason;
    int calls;
  };
  const auto sts = [](std::string_view name) {
    return net::Response{400, {}, format("<ErrorResponse><Error><Code>{}</Code></Error></ErrorResponse>", name)};
  };
  const std::vector<Case> cases{{"s3", sts("Throttling"), "StoreUnreachable", 2},
                                {"s3", sts("IDPCommunicationError"), "StoreUnreachable", 2},
                                {"s3", sts("InvalidIdentityToken"), "StoreRefused", 2},
                                {"s3", sts("ExpiredTokenException"), "StoreRefused", 1},
                                {"azblob", {410}, "StoreUnreachable", 2},
                                {"azblob", {404}, "StoreRefused", 2},
                                {"azblob", {400}, "StoreRefused", 1},
                                {"gs", {400, {}, R"({"error":"internal_failure"})"}, "StoreUnreachable", 2},
                                {"gs", {400, {}, R"({"error":"invalid_grant"})"}, "StoreRefused", 1}};
  const std::map<std::string, Settings> identities{
      {"s3", {{"roleARN", "r"}, {"token", "t"}, {"stsEndpoint", issuer.url()}}},
      {"azblob", {{"AZURE_POD_IDENTITY_AUTHORITY_HOST", issuer.url()}}},
      {"gs", {{"credentialsConfig", format(R"({{"type":"authorized_user","token_uri":"{}"}})", issuer.url())}}}};
  for (const Case& each : cases) {
    const std::string asked =
        each.scheme == std::string_view("azblob") ? "GET /metadata/identity/oauth2/token" : "POST /";
    const int before = issuer.calls(asked);
    issuer.on(asked, each.failure);
    const std::string failure = authorization(*open(each.scheme, identities.at(each.scheme)));
    EXPECT_THAT(failure, StartsWith(each.reason));
    EXPECT_EQ(issuer.calls(asked) - before, each.calls) << failure;
  }
}

TEST_F(Identities, AMetadataServiceThatIsStillStartingIsAskedAgain) {
  // A relay drops the first connection, and then answers in the service's place.
  Relay starting;
  starting.follow([is_first = true](const net::Request&) mutable {
    return Fault{.answer = net::Response{.body = oauth("late")}, .loses_answer = std::exchange(is_first, false)};
  });
  const std::string url = starting.settings().at("HTTP_PROXY");
  EXPECT_EQ(authorization(*open("azblob", {{"AZURE_POD_IDENTITY_AUTHORITY_HOST", url}})), "Bearer late");
}

TEST_F(Identities, AnIssuerIsVerifiedEvenWhereTheStoreIsNot) {
  Mock secure(true);
  const pki::KeyPair ca = make_ca();
  const pki::KeyPair leaf = make_server_certificate(ca);
  ASSERT_TRUE(secure.server().set_certificate(leaf.certificate, leaf.key));
  secure.on("POST /", sts_answer("ONE", 1h));
  const Settings settings{
      {"roleARN", "r"}, {"token", "t"}, {"stsEndpoint", secure.url()}, {"insecureSkipVerify", "true"}};
  EXPECT_THAT(authorization(*open("s3", settings)), HasSubstr("certificate verify failed"));
  EXPECT_THAT(authorization(*open("s3", with(settings, {{"trustedCaCert", ca.certificate}}))), HasSubstr("=ONE/"));
}

TEST_F(Identities, EksPodIdentityIsAskedAgainWhenTheStoreRefuses) {
  const Variable url("AWS_CONTAINER_CREDENTIALS_FULL_URI", issuer.url() + "/v1/credentials");
  const Variable file("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", folder.write("token", "first"));
  const auto store = open("s3", {});
  issuer.on("GET /v1/credentials", aws_key("ONE"));
  EXPECT_THAT(authorization(*store), HasSubstr("Credential=ONE/"));

  folder.write("token", "second");
  issuer.on("GET /v1/credentials", aws_key("TWO"));
  storage.refuse_next();
  EXPECT_THAT(authorization(*store), HasSubstr("Credential=TWO/"));
  EXPECT_EQ(issuer.field("GET /v1/credentials", "authorization"), "second");

  std::filesystem::remove(folder.path() + "/token");
  storage.refuse_next();
  EXPECT_THAT(authorization(*store), AllOf(StartsWith("StoreRefused"), HasSubstr("/token: No such file")));
}

TEST_F(Identities, AnInstancesRoleComesByImdsV2AndNeverThroughAProxy) {
  const std::string roles = "GET /latest/meta-data/iam/security-credentials/";
  issuer.on("PUT /latest/api/token", "imds-session");
  issuer.on(roles, "node-role\n");
  issuer.on(roles + "node-role", aws_key("NODE"));
  Relay relay;
  const auto store = open("s3", with(relay.settings(), {{"AWS_EC2_METADATA_SERVICE_ENDPOINT", issuer.url() + "/"}}));
  EXPECT_THAT(authorization(*store), HasSubstr("Credential=NODE/"));
  EXPECT_NE(issuer.field("PUT /latest/api/token", "x-aws-ec2-metadata-token-ttl-seconds"), "");
  EXPECT_EQ(issuer.field(roles + "node-role", "x-aws-ec2-metadata-token"), "imds-session");
  EXPECT_EQ(relay.seen().size(), 1U);
}

TEST_F(Identities, AForgottenSecretIsNamed) {
  const DeadPort dead;
  const Settings nowhere{{"AWS_EC2_METADATA_SERVICE_ENDPOINT", dead.url()},
                         {"AZURE_POD_IDENTITY_AUTHORITY_HOST", dead.url()},
                         {"GCE_METADATA_HOST", dead.url()}};
  for (const char* scheme : {"s3", "azblob", "gs"}) {
    EXPECT_THAT(authorization(*open(scheme, nowhere)),
                AllOf(StartsWith("StoreRefused"), HasSubstr("no credentials are configured")));
  }
}

TEST_F(Identities, AzureExchangesAFederatedTokenOrAClientSecret) {
  const std::string exchange = "POST /tenant/oauth2/v2.0/token";
  const Settings application{
      {"tenantID", "tenant"}, {"clientID", "client"}, {"AZURE_AUTHORITY_HOST", issuer.url() + "/"}};
  const Variable file("AZURE_FEDERATED_TOKEN_FILE", folder.write("token", "first"));
  const auto store = open("azblob", application);
  issuer.on(exchange, oauth("one", "0"));
  EXPECT_EQ(authorization(*store), "Bearer one");
  folder.write("token", "second");
  issuer.on(exchange, oauth("two"));
  EXPECT_EQ(authorization(*store), "Bearer two");
  EXPECT_EQ(decode(issuer.last(exchange).body),
            (Query{{"grant_type", "client_credentials"},
                   {"client_id", "client"},
                   {"scope", "https://storage.azure.com/.default"},
                   {"client_assertion_type", "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"},
                   {"client_assertion", "second"}}));

  EXPECT_EQ(authorization(*open("azblob", with(application, {{"clientSecret", "a+b"}}))), "Bearer two");
  EXPECT_EQ(decode(issuer.last(exchange).body)["client_secret"], "a+b");
}

TEST_F(Identities, AzuresManagedIdentityIsKeptForItsLifetime) {
  const std::string metadata = "GET /metadata/identity/oauth2/token";
  issuer.on(metadata, oauth("managed", R"("3600")"));
  const auto store = open("azblob", {{"AZURE_POD_IDENTITY_AUTHORITY_HOST", issuer.url()}, {"clientID", "mine"}});
  for (int i = 0; i < 2; ++i) EXPECT_EQ(authorization(*store), "Bearer managed");
  EXPECT_EQ(issuer.calls(metadata), 1);
  EXPECT_EQ(issuer.field(metadata, "metadata"), "true");
  EXPECT_THAT(issuer.last(metadata).target, HasSubstr("client_id=mine&resource=https%3A%2F%2Fstorage.azure.com%2F"));
}

TEST_F(Identities, AzuriteTakesASharedAccessSignature) {
  const Target& target = target_named("Azurite");
  const auto store = must_open(
      target.fresh_url(), with(target.settings, {{"storageKey", ""}, {"sasToken", "?" + azurite_access_signature()}}));
  EXPECT_EQ(outcome(put(*store, "a", "x")), "ok");
  EXPECT_EQ(listing(*store), "a:1");
}

TEST_F(Identities, GooglesMetadataServerGivesAToken) {
  const std::string metadata = "GET /computeMetadata/v1/instance/service-accounts/default/token";
  issuer.on(metadata, oauth("workload"));
  EXPECT_EQ(authorization(*open("gs", {{"GCE_METADATA_HOST", issuer.url().substr(7)}})), "Bearer workload");
  EXPECT_EQ(issuer.field(metadata, "metadata-flavor"), "Google");
}

TEST_F(Identities, AnExternalAccountExchangesItsTokenAndMayImpersonate) {
  const auto account = [&](std::string_view rest) {
    return Settings{
        {"credentialsConfig",
         format(R"({{"type":"external_account","audience":"pool","subject_token_type":"jwt","token_url":"{}/sts",{}}})",
                issuer.url(), rest)}};
  };
  issuer.on("POST /sts", oauth("federated"));
  const std::string from_file = format(R"("credential_source":{{"file":"{}"}})", folder.write("token", "from-file\n"));
  EXPECT_EQ(authorization(*open("gs", account(from_file))), "Bearer federated");
  EXPECT_EQ(decode(issuer.last("POST /sts").body),
            (Query{{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
                   {"audience", "pool"},
                   {"scope", "https://www.googleapis.com/auth/cloud-platform"},
                   {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
                   {"subject_token_type", "jwt"},
                   {"subject_token", "from-file"}}));

  EXPECT_EQ(authorization(*open("gs", account(from_file + R"(,"workforce_pool_user_project":"p")"))),
            "Bearer federated");
  EXPECT_EQ(decode(issuer.last("POST /sts").body)["options"], R"({"userProject":"p"})");

  issuer.on("GET /subject", R"({"id_token":"from-url"})");
  issuer.on("POST /sa:generateAccessToken",
            format(R"({{"accessToken":"acting","expireTime":"{}"}})", format_time(wall_clock() + 1h)));
  const std::string from_url = format(R"("service_account_impersonation_url":"{0}/sa:generateAccessToken",
      "credential_source":{{"url":"{0}/subject","format":{{"type":"json","subject_token_field_name":"id_token"}}}})",
                                      issuer.url());
  EXPECT_EQ(authorization(*open("gs", account(from_url))), "Bearer acting");
  EXPECT_EQ(decode(issuer.last("POST /sts").body)["subject_token"], "from-url");
  EXPECT_EQ(issuer.field("POST /sa:generateAccessToken", "authorization"), "Bearer federated");
}

TEST_F(Identities, GooglesCredentialsFileIsReadAnewAtEachRenewal) {
  const auto log_in = [&](std::string_view token) {
    return folder.write(
        "adc.json",
        format(R"({{"type":"authorized_user","refresh_token":"{}","token_uri":"{}/token"}})", token, issuer.url()));
  };
  const Variable file("GOOGLE_APPLICATION_CREDENTIALS", log_in("first"));
  const auto store = open("gs", {});
  log_in("second");
  issuer.on("POST /token", oauth("user"));
  EXPECT_EQ(authorization(*store), "Bearer user");
  EXPECT_EQ(decode(issuer.last("POST /token").body)["refresh_token"], "second");
}

// The mock hands out a token that the real Swift accepts.
class Keystone : public Identities {
 protected:
  Keystone() {
    const net::Response login = log_in_to_swift();
    issuer.on(kTokens, {201,
                        {{"x-subject-token", header(login.headers, "x-auth-token")}},
                        format(R"({{"token":{{"expires_at":"{0}","catalog":[
        {{"type":"compute","endpoints":[{{"interface":"public","region":"north","url":"{1}"}}]}},
        {{"type":"object-store","endpoints":[{{"interface":"public","region":"south","url":"{1}"}},
          {{"interface":"admin","region":"north","url":"{1}"}},{{"interface":"public","region":"north","url":"{2}"}}]}}]}}}})",
                               format_time(wall_clock() + 1h), storage.url(), header(login.headers, "x-storage-url"))});
  }

  std::string list_with(const Settings& settings) {
    return listing(*must_open(target_named("Swift").fresh_url(),
                              with({{"authURL", issuer.url() + "/v3/"}, {"region", "north"}}, settings)));
  }
  std::string request() { return json::canonical(json::at(*json::parse(issuer.last(kTokens).body), "/auth")); }

  static constexpr const char* kTokens = "POST /v3/auth/tokens";
};

TEST_F(Keystone, APasswordIsScopedToItsProjectAndTheStoreFoundInItsRegion) {
  const Settings user{{"username", "u"}, {"password", "p\"w"}, {"domainName", "d"}, {"tenantName", "t"}};
  EXPECT_EQ(list_with(user), "");
  EXPECT_EQ(request(), R"({"identity":{"methods":["password"],"password":{"user":{"domain":{"name":"d"},"name":"u",)"
                       R"("password":"p\"w"}}},"scope":{"project":{"domain":{"name":"d"},"name":"t"}}})");
  EXPECT_THAT(list_with(with(user, {{"region", "west"}})), HasSubstr("no public object-store in the region west"));
}

TEST_F(Keystone, TheUsersOwnDomainAndAnOldNameForAnInterfaceAreUnderstood) {
  const Variable interface("OS_INTERFACE", "publicURL");
  EXPECT_EQ(
      list_with(
          {{"username", "u"}, {"password", "p"}, {"tenantName", "t"}, {"domainName", "d"}, {"userDomainID", "i"}}),
      "");
  EXPECT_THAT(request(),
              AllOf(HasSubstr(R"("user":{"domain":{"id":"i"})"), HasSubstr(R"("project":{"domain":{"name":"d"})")));
}

TEST_F(Keystone, AnApplicationCredentialGoesByItsIdOrItsName) {
  EXPECT_EQ(
      list_with({{"applicationCredentialID", "i"}, {"applicationCredentialSecret", "s"}, {"authURL", issuer.url()}}),
      "");
  EXPECT_EQ(request(),
            R"({"identity":{"application_credential":{"id":"i","secret":"s"},"methods":["application_credential"]}})");
  EXPECT_EQ(list_with({{"applicationCredentialName", "n"}, {"applicationCredentialSecret", "s"}, {"username", "u"}}),
            "");
  EXPECT_THAT(request(), HasSubstr(R"({"name":"n","secret":"s","user":{"domain":{"id":"default"},"name":"u"}})"));

  issuer.on(kTokens, {401, {}, R"({"error":{"message":"hunter2 is wrong"}})"});
  EXPECT_THAT(list_with({{"applicationCredentialID", "i"}, {"applicationCredentialSecret", "hunter2"}}),
              AllOf(StartsWith("StoreRefused"), HasSubstr("is wrong"), Not(HasSubstr("hunter2"))));
}

}  // namespace
}  // namespace quorate::stores::test
