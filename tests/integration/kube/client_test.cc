#include "integration/kube/fixture.h"
#include "lib/base/base64.h"

namespace quorate::kube {
namespace {

std::string who_is(const Client& client) {
  constexpr Resource kReviews{"authentication.k8s.io", "v1", "selfsubjectreviews", "SelfSubjectReview", false};
  const auto review = client.create(kReviews, json::object());
  return review ? json::text(*review, "/status/userInfo/username") : name_of(review.error().code);
}

TEST_F(Kubernetes, RefusalsCarryTheServersReason) {
  EXPECT_EQ(code(client_.create(kConfigMaps, object("a"))), "ok");
  EXPECT_EQ(code(client_.create(kConfigMaps, object("a"))), "AlreadyExists");
  EXPECT_EQ(code(client_.create(kConfigMaps, object("Not A Name"))), "Invalid");
  EXPECT_EQ(code(server().client("alice").get(kConfigMaps, {ns_, "a"})), "Forbidden");
  EXPECT_EQ(code(server().client("nobody").get(kConfigMaps, {ns_, "a"})), "Unauthorized");
  EXPECT_EQ(client_.get(kConfigMaps, {ns_, "b"}).error(),
            (Error{Code::NotFound, "get configmaps " + ns_ + "/b", "configmaps \"b\" not found"}));
}

TEST_F(Kubernetes, AListFollowsItsPagesAndSelectors) {
  for (const char* name : {"a", "b", "c", "d", "e"}) {
    ASSERT_TRUE(client_.create(kConfigMaps, object(name, R"({"metadata":{"labels":{"a.b/c":"d"}}})")));
  }
  ASSERT_TRUE(client_.create(kConfigMaps, object("unlabelled")));
  const auto list =
      client_.list(kConfigMaps, {.ns = ns_, .labels = "a.b/c in (d)", .fields = "metadata.name!=c", .page_size = 2});
  std::string seen;
  for (const json::value& item : list->items) seen += format("{} {};", json::text(item, "/kind"), name_of(item));
  EXPECT_EQ(seen, "ConfigMap a;ConfigMap b;ConfigMap d;ConfigMap e;");
  EXPECT_NE(list->resource_version, "");
}

TEST_F(Kubernetes, ApplyOwnsOnlyItsFieldsAndChangesNothingTheSecondTime) {
  const json::value wanted = object("a", R"({"data":{"ours":"1","dropped":"1"}})");
  const auto first = client_.apply(kConfigMaps, wanted, {.field_manager = "us"});
  EXPECT_EQ(resource_version_of(*client_.apply(kConfigMaps, wanted, {.field_manager = "us"})),
            resource_version_of(*first));

  ASSERT_TRUE(
      client_.patch(kConfigMaps, {ns_, "a"}, PatchType::Merge, *json::parse(R"({"data":{"ours":"2","x":"2"}})")));
  const json::value less = object("a", R"({"data":{"ours":"1"}})");
  EXPECT_EQ(code(client_.apply(kConfigMaps, less, {.field_manager = "us", .force = false})), "Conflict");
  EXPECT_EQ(json::canonical(json::at(*client_.apply(kConfigMaps, less, {.field_manager = "us"}), "/data")),
            R"({"ours":"1","x":"2"})");
}

TEST_F(Kubernetes, ApplyCarriesAnyText) {
  const std::string text = "tab\t quote\" \x1b[31m \x7f \u0085 \u009b \u00e9 \u2028 \ufeff \uffff \U0001F600 end";
  const auto applied =
      client_.apply(kConfigMaps, object("a", {{"data", json::object{{"text", text}}}}), {.field_manager = "us"});
  EXPECT_EQ(applied ? json::text(*applied, "/data/text") : applied.error().message(), text);
}

TEST_F(Kubernetes, StatusIsWrittenThroughItsSubresource) {
  json::value budget = *client_.create(kBudgets, object("a", R"({"spec":{"minAvailable":2}})"));
  budget.at("status").as_object()["expectedPods"] = 3;
  EXPECT_EQ(json::integer(*client_.update(kBudgets, budget), "/status/expectedPods"), 0);
  const json::value change = *json::parse(R"([{"op":"replace","path":"/status/expectedPods","value":5}])");
  EXPECT_EQ(
      json::integer(*client_.patch(kBudgets, {ns_, "a"}, PatchType::Json, change, "status"), "/status/expectedPods"),
      5);
}

TEST_F(Kubernetes, StaleWritesAndDeletesConflict) {
  const json::value old = *client_.create(kConfigMaps, object("a"));
  const json::value now =
      *client_.patch(kConfigMaps, {ns_, "a"}, PatchType::Strategic, *json::parse(R"({"data":{"a":"b"}})"));
  EXPECT_EQ(code(client_.update(kConfigMaps, old)), "Conflict");
  EXPECT_EQ(code(client_.remove(kConfigMaps, {ns_, "a"}, {.uid = "another"})), "Conflict");
  EXPECT_EQ(code(client_.remove(kConfigMaps, {ns_, "a"}, {.resource_version = resource_version_of(old)})), "Conflict");
  EXPECT_EQ(code(client_.remove(kConfigMaps, {ns_, ""})), "Invalid");
  EXPECT_EQ(code(client_.remove(kConfigMaps, {ns_, "a"}, {uid_of(now), resource_version_of(now)})), "ok");
  EXPECT_EQ(code(client_.get(kConfigMaps, {ns_, "a"})), "NotFound");
}

TEST_F(Kubernetes, RemoveReturnsOnlyWhatStillExists) {
  ASSERT_TRUE(client_.create(kServices, object("a", R"({"spec":{"clusterIP":"None"}})")));
  EXPECT_TRUE(client_.remove(kServices, {ns_, "a"})->is_null());

  ASSERT_TRUE(
      client_.create(kPods, object("a", R"({"spec":{"nodeName":"n","containers":[{"name":"c","image":"i"}]}})")));
  EXPECT_TRUE(is_being_deleted(*client_.remove(kPods, {ns_, "a"})));
  EXPECT_TRUE(client_.remove(kPods, {ns_, "a"}, {.grace_seconds = 0})->is_null());
  EXPECT_EQ(code(client_.get(kPods, {ns_, "a"})), "NotFound");

  ASSERT_TRUE(client_.create(kConfigMaps, object("a")));
  EXPECT_TRUE(is_being_deleted(*client_.remove(kConfigMaps, {ns_, "a"}, {.propagation = Propagation::Foreground})));
}

TEST_F(Kubernetes, ARefusedSecretIsNotQuoted) {
  const auto refused =
      client_.apply(kSecrets, object("a", R"({"stringData":{"key":["hunter2"]}})"), {.field_manager = "us"});
  ASSERT_FALSE(refused);
  EXPECT_EQ(refused.error().message().find("hunter2"), std::string::npos) << refused.error().message();
}

TEST_F(Kubernetes, AServerFromAnotherCaIsRefused) {
  Config config = server().config();
  config.tls.ca = pki::make_ca("another", wall_clock(), wall_clock() + 1h)->certificate;
  EXPECT_EQ(who_is(*Client::connect(config)), "ApiUnreachable");
}

TEST_F(Kubernetes, ATokenFileIsReadAgainWhenItIsRefusedOrOld) {
  Config config = server().config("");
  config.token_file = server().path("token");
  server().write("token", "revoked\n");
  const Client patient = *Client::connect(config, {.token_file_refresh = 1h});
  const Client eager = *Client::connect(config, {.token_file_refresh = 0s});
  EXPECT_EQ(who_is(patient), "Unauthorized");

  server().write("token", "alice\n");
  EXPECT_EQ(who_is(patient), "alice");
  server().write("token", "bob\n");
  EXPECT_EQ(who_is(patient), "alice");
  EXPECT_EQ(who_is(eager), "bob");
  std::filesystem::remove(config.token_file);
  EXPECT_EQ(who_is(eager), "bob");
}

class Kubeconfig : public Kubernetes {
 protected:
  static Result<Client> connect(const std::string& user) {
    server().write("kubeconfig",
                   format("current-context: c\n"
                          "contexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n"
                          "clusters: [{{name: c, cluster: {{server: '{}', certificate-authority: ca.crt}}}}]\n"
                          "users: [{{name: u, user: {}}}]\n",
                          server().url(), user));
    return Client::connect(*load_config(server().path("kubeconfig")));
  }

  static Result<Client> connect_through_plugin() {
    server().write("plugin", "#!/bin/sh\necho \"$KUBERNETES_EXEC_INFO\" >\"$FOLDER/info\"\ncat \"$FOLDER/$1\"\n", 0700);
    return connect(
        format("{{exec: {{apiVersion: {}, command: ./plugin, args: [credential], interactiveMode: Never, "
               "provideClusterInfo: true, env: [{{name: FOLDER, value: '{}'}}]}}}}",
               kPluginVersion, server().path("")));
  }

  static void plugin_prints(const json::object& status) {
    server().write("credential", json::dump(json::object{
                                     {"apiVersion", kPluginVersion}, {"kind", "ExecCredential"}, {"status", status}}));
  }

  static constexpr const char* kPluginVersion = "client.authentication.k8s.io/v1";
};

TEST_F(Kubeconfig, SignsInWithAClientCertificate) {
  const pki::KeyPair carol = server().issue({.common_name = "carol", .client = true});
  server().write("carol.key", carol.key);
  const auto client =
      connect(format("{{client-certificate-data: {}, client-key: carol.key}}", base64_encode(carol.certificate)));
  EXPECT_EQ(who_is(*client), "carol");
}

TEST_F(Kubeconfig, RunsAPluginAgainOnlyWhenItsCredentialIsRefusedOrExpired) {
  plugin_prints({{"token", "revoked"}});
  const Client client = *connect_through_plugin();
  EXPECT_EQ(json::text(*json::parse(*read_file(server().path("info"))), "/spec/cluster/server"), server().url());

  plugin_prints({{"token", "alice"}, {"expirationTimestamp", "2000-01-01T00:00:00Z"}});
  EXPECT_EQ(who_is(client), "alice");
  const pki::KeyPair carol = server().issue({.common_name = "carol", .client = true});
  plugin_prints({{"clientCertificateData", carol.certificate}, {"clientKeyData", carol.key}});
  EXPECT_EQ(who_is(client), "carol");
  plugin_prints({{"token", "bob"}});
  EXPECT_EQ(who_is(client), "carol");
}

}  // namespace
}  // namespace quorate::kube
