#include "lib/kube/config.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "lib/base/files.h"
#include "lib/base/format.h"
#include "lib/kube/client.h"
#include "lib/kube/exec_plugin.h"
#include "lib/kube/yaml.h"
#include "lib/net/http_server.h"

namespace quorate::kube {
namespace {

TEST(Yaml, ReadsScalarsAnchorsAndDocumentsAsKubernetesDoes) {
  EXPECT_EQ(json::dump(*parse_yaml("[yes, 'yes', off, ~, 0x10, 010, -3, 3.5.30, !!str 1, {on: 1}]")),
            R"([true,"yes",false,null,16,8,-3,"3.5.30","1",{"on":1}])");
  EXPECT_EQ(json::dump(*parse_yaml("z: &z {a: 1, b: 1}\nc: {b: 2, <<: *z}")),
            R"({"z":{"a":1,"b":1},"c":{"b":2,"a":1}})");
  EXPECT_EQ(parse_yaml_documents("---\na: 1\n---\n# nothing\n---\nb: 2\n")->size(), 2);
}

TEST(Yaml, WhatIsWrittenReadsBackTheSame) {
  const json::value document = *json::parse(R"({
    "text": ["", "no", "1", "1e3", "1:30", "null", "-", "a: b", "a #b", " a ", "*a", "\"", "\u00e9", "\u0001", "\t"],
    "lines": ["a\nb\n", "a\nb", "a\n\n", " a\n", "a\n\n  b\n", {"in": "a\nb\n", "then": 1}],
    "other": [1, -1, 1.5, 1e20, true, null, {}, [], [[1]]], "y": "last\nlines\n"})");
  EXPECT_EQ(json::dump(*parse_yaml(to_yaml(document))), json::dump(document)) << to_yaml(document);
}

TEST(Yaml, BadTextIsRefusedWithoutBeingQuoted) {
  EXPECT_EQ(parse_yaml("a: 1\ntoken: \"\\q\"").error().cause, "line 2, column 11: unknown escape character");
  for (const std::string& bad : {std::string(","), std::string("&a [*a]"), std::string(1000, '[')}) {
    EXPECT_TRUE(parse_yaml(bad).failed_with(Code::InvalidYAML)) << bad;
  }
}

std::string refusal_of(const std::string& text) {
  const auto document = parse_yaml(text);
  return document ? "none" : document.error().cause.substr(document.error().cause.find(':') + 1);
}

std::string nested(size_t depth, const std::string& inner) {
  return std::string(depth, '[') + inner + std::string(depth, ']');
}

TEST(Yaml, IsNestedOnlySoDeepAlsoThroughAliases) {
  EXPECT_EQ(refusal_of(nested(200, "")), "none");
  EXPECT_EQ(refusal_of(nested(201, "")), " it is nested more than 200 deep");
  EXPECT_EQ(refusal_of(format("- &a {}\n- {}", nested(100, ""), nested(99, "*a"))), "none");
  EXPECT_EQ(refusal_of(format("- &a {}\n- {}", nested(100, ""), nested(100, "*a"))),
            " it is nested more than 200 deep");
}

TEST(Yaml, IsOnlySoLargeAlsoThroughAnchorsAndAliases) {
  EXPECT_EQ(refusal_of(std::string((8 << 20) + 1, 'x')), "it is larger than 8 MiB");
  std::string aliases = format("- &0 {}\n", std::string(1000, 'x'));
  std::string anchors(100'000, 'x');
  for (int level = 1; level < 50; ++level) {
    aliases += format("- &{0} [*{1}, *{1}]\n", level, level - 1);
    anchors = format("&{} [{}]", level, anchors);
  }
  EXPECT_EQ(refusal_of(aliases), " anchors and aliases come to more than 4 MiB");
  EXPECT_EQ(refusal_of(anchors), " anchors and aliases come to more than 4 MiB");
}

TEST(Yaml, MustBeUnicode) {
  EXPECT_EQ(refusal_of("a\u00e9\u20ac\U0001F600"), "none");
  for (const char* text :
       {"a\xff", "a\x80", "a\xc3", "a\xc3z", "a\xc0\x80", "a\xed\xa0\x80", "a\xf4\x90\x80\x80", R"("\uffff")"}) {
    EXPECT_EQ(refusal_of(text), " it is not text in UTF-8") << text;
  }
}

class ConfigFiles : public testing::Test {
 protected:
  void SetUp() override {
    std::filesystem::create_directories(folder_);
    forget_proxies();
  }
  void TearDown() override {
    std::filesystem::remove_all(folder_);
    forget_proxies();
  }

  static void forget_proxies() {
    for (const char* name : {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}) {
      unsetenv(name);
    }
  }

  std::string file(const std::string& name, const std::string& content) {
    EXPECT_TRUE(write_file_durably(folder_ + "/" + name, content));
    return folder_ + "/" + name;
  }

  Result<Config> load(const std::string& cluster, const std::string& user) {
    return load_config(file("config", "current-context: c\ncontexts: [{name: c, context: {cluster: c, user: u}}]\n" +
                                          format("clusters: [{{name: c, cluster: {{{}}}}}]\n", cluster) +
                                          format("users: [{{name: u, user: {{{}}}}}]\n", user)));
  }

  const std::string folder_ = format("{}quorate-config-{}", testing::TempDir(), getpid());
};

TEST_F(ConfigFiles, TheFirstFileToDefineANameWins) {
  const std::vector<std::string> paths{
      folder_ + "/missing", file("first", "clusters: [{name: c, cluster: {server: 'https://first'}}]"),
      file(
          "second",
          "current-context: one\n"
          "contexts: [{name: one, context: {cluster: c, user: u}}, {name: two, context: {cluster: c, namespace: ns}}]\n"
          "clusters: [{name: c, cluster: {server: 'https://second'}}]\n"
          "users: [{name: u, user: {tokenFile: token}}]")};
  const Config config = *load_kubeconfig(paths);
  EXPECT_EQ(config.server, "https://first");
  EXPECT_EQ(config.token_file, folder_ + "/token");
  EXPECT_EQ(load_kubeconfig(paths, "two")->default_namespace, "ns");
  EXPECT_EQ(load_kubeconfig(paths, "three").error().cause, "the kubeconfig has no context 'three'; it has one, two");
}

TEST_F(ConfigFiles, WhatCannotBeHonouredIsRefused) {
  EXPECT_EQ(load("server: api", "token: secret")->token, "secret");
  for (const char* user : {"as: root", "auth-provider: {name: oidc}", "client-key-data: YQ==", "exec: {command: a}"}) {
    EXPECT_TRUE(load("server: api", user).failed_with(Code::InvalidConfig)) << user;
  }
  for (const char* cluster :
       {"", "server: api, proxy-url: 'socks5://p'", "server: api, certificate-authority: missing"}) {
    EXPECT_TRUE(load(cluster, "").failed_with(Code::InvalidConfig)) << cluster;
  }
}

TEST_F(ConfigFiles, AProxyIsChosenAsKubectlChoosesIt) {
  setenv("https_proxy", "http://usual:3128", 1);
  setenv("NO_PROXY", ".inside.test", 1);
  EXPECT_EQ(load("server: api", "")->proxy, "http://usual:3128");
  EXPECT_EQ(load("server: api.inside.test, proxy-url: 'http://own'", "")->proxy, "http://own");
  for (const char* server : {"api.inside.test", "localhost:6443", "127.0.0.2", "[::1]:6443", "http://api"}) {
    EXPECT_EQ(load(format("server: '{}'", server), "")->proxy, "") << server;
  }
  const char* plugin = "exec: {apiVersion: v1, command: a, provideClusterInfo: true}";
  EXPECT_EQ(json::text(load("server: api", plugin)->exec->cluster, "/proxy-url"), "http://usual:3128");
  setenv("HTTPS_PROXY", "socks5://usual", 1);
  EXPECT_TRUE(load("server: api", "").failed_with(Code::InvalidConfig));
}

TEST_F(ConfigFiles, CallsGoThroughTheProxy) {
  const auto answering = [](const char* body) {
    return *net::HttpServer::start({.address = "127.0.0.1"},
                                   [body](const net::Request& /*request*/) { return net::Response{.body = body}; });
  };
  const auto server = answering("direct");
  const auto proxy = answering("proxied");
  const auto config = load(
      format("server: 'http://127.0.0.1:{}', proxy-url: 'http://127.0.0.1:{}'", server->port(), proxy->port()), "");
  const auto answer = Client::connect(*config)->get_text(kPods, {"ns", "a"}, "log");
  EXPECT_EQ(answer ? *answer : answer.error().message(), "proxied");
}

TEST_F(ConfigFiles, NoTokenIsGivenToAServerWithoutTls) {
  EXPECT_EQ(load("server: 'http://api'", "token: secret")->token, "");
}

TEST_F(ConfigFiles, APodUsesItsServiceAccount) {
  setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
  setenv("KUBERNETES_SERVICE_PORT", "443", 1);
  EXPECT_TRUE(in_cluster_config(folder_).failed_with(Code::InvalidConfig));
  file("ca.crt", "ca");
  file("namespace", "ns\n");
  const Config config = *in_cluster_config(folder_);
  EXPECT_EQ(format("{} {} {}", config.server, config.tls.ca, config.default_namespace), "https://[::1]:443 ca ns");
  EXPECT_EQ(config.token_file, folder_ + "/token");
}

TEST(ExecPlugin, AFailureIsExplainedWithoutItsOutput) {
  const auto cause = [](const std::string& script, Duration timeout = 1min) {
    const ExecPlugin plugin{.api_version = "v1", .command = "sh", .args = {"-c", script}};
    return run_exec_plugin(plugin, net::Deadline(timeout)).error().cause;
  };
  EXPECT_EQ(cause("exit 3"), "it exited with code 3");
  EXPECT_EQ(cause("echo secret"), "it printed no ExecCredential");
  EXPECT_EQ(cause(R"(echo '{"kind":"ExecCredential","apiVersion":"v1"}')"), "it gave no token or certificate");
  EXPECT_EQ(cause("exec yes"), "it printed too much");
  EXPECT_EQ(cause("exec sleep 3600", 10ms), "timed out");
  EXPECT_EQ(run_exec_plugin({.command = "/missing", .install_hint = "Install it"}, net::Deadline(1min)).error().cause,
            "No such file or directory. Install it");
}

}  // namespace
}  // namespace quorate::kube
