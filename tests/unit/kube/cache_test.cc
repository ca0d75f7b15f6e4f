#include "lib/kube/cache.h"

#include <gtest/gtest.h>

#include "lib/base/format.h"
#include "lib/kube/work_queue.h"
#include "lib/net/deadline.h"
#include "lib/net/http_server.h"
#include "support/mailbox.h"

namespace quorate::kube {
namespace {

// Gives the answers that a real server cannot be made to give, in order, and then refuses.
class ScriptedServer {
 public:
  explicit ScriptedServer(std::vector<net::Response> script) : script_(std::move(script)) {}

  [[nodiscard]] Client client() const {
    return *Client::connect({.server = format("http://127.0.0.1:{}", server_->port()), .token = "sesame"},
                            {.timeout = 1min});
  }

  test::Mailbox targets;

 private:
  net::Response answer(const net::Request& request) {
    targets.post(request.target.substr(0, request.target.find("&timeoutSeconds")));
    return answered_ < script_.size() ? script_[answered_++] : net::Response{.status = 403};
  }

  const std::vector<net::Response> script_;
  size_t answered_ = 0;
  const std::unique_ptr<net::HttpServer> server_ = *net::HttpServer::start(
      {.address = "127.0.0.1", .max_handlers = 1}, [this](const net::Request& request) { return answer(request); });
};

std::string node(const std::string& name, int version) {
  return format(R"({{"metadata":{{"name":"{0}","uid":"{0}","resourceVersion":"{1}"}}}})", name, version);
}

net::Response list(int version, const std::string& items) {
  return {.body = format(R"({{"metadata":{{"resourceVersion":"{}"}},"items":[{}]}})", version, items)};
}

std::string event(const std::string& type, const std::string& object) {
  return format(R"({{"type":"{}","object":{}}})", type, object) + "\n";
}

TEST(Client, WaitsAsLongAsTheServerAsksUnlessThatOutlastsTheCall) {
  ScriptedServer server({{429, {{"Retry-After", "1"}}}, {.body = "{}"}, {429, {{"Retry-After", "3600"}}}});
  const net::Clock::time_point start = net::Clock::now();
  EXPECT_TRUE(server.client().create(kNodes, json::object()));
  EXPECT_GE(net::Clock::now() - start, 1s);
  EXPECT_TRUE(server.client().create(kNodes, json::object()).failed_with(Code::TooManyRequests));
}

TEST(Client, RepeatsAReadButNotAWriteThatMayHaveLanded) {
  ScriptedServer server({{502}, {.body = "{}"}, {502}, {.body = "{}"}});
  EXPECT_TRUE(server.client().get(kNodes, {"", "a"}));
  EXPECT_TRUE(server.client().create(kNodes, json::object()).failed_with(Code::ServiceUnavailable));
}

TEST(Client, BelievesNoAnswerFromAProxyAndHidesTheTokenInIt) {
  ScriptedServer server({{.body = "<html>"}, {.body = "{}"}, {400, {}, "bad header: Bearer sesame"}});
  EXPECT_TRUE(server.client().list(kNodes).failed_with(Code::UnexpectedResponse));
  EXPECT_TRUE(server.client().list(kNodes).failed_with(Code::UnexpectedResponse));
  EXPECT_EQ(server.client().list(kNodes).error().cause, "HTTP 400: bad header: Bearer [redacted]");
}

TEST(Cache, ResumesFromABookmarkAndListsAgainWhenThatHasExpired) {
  ScriptedServer server({list(2, node("a", 1) + "," + node("b", 2)),
                         {.body = event("ADDED", node("c", 3)) + event("BOOKMARK", node("", 7))},
                         {.body = event("ERROR", R"({"kind":"Status","code":410})")},
                         list(9, node("a", 1) + "," + node("c", 8))});
  test::Mailbox changes;
  const Cache cache(server.client(), kNodes, {.on_change = [&](const json::value& before, const json::value& after) {
                      changes.post(resource_version_of(before) + ">" + resource_version_of(after));
                    }});
  for (const char* change : {">1", ">2", ">3", "3>8", "2>"}) EXPECT_EQ(changes.next(), change);
  const std::string watch = "/api/v1/nodes?watch=true&allowWatchBookmarks=true&resourceVersion=";
  const std::string relist = "/api/v1/nodes?limit=100";
  for (const auto& target : {relist, watch + "2", watch + "7", relist, watch + "9"}) {
    EXPECT_EQ(server.targets.next(), target);
  }
  EXPECT_EQ(cache.refs(), (std::vector<Ref>{{"", "a"}, {"", "c"}}));
}

TEST(Cache, ResumesASilentWatchWithoutAWarning) {
  test::Mailbox watches;
  std::stop_source done;
  const auto server = *net::HttpServer::start({.address = "127.0.0.1"}, [&](const net::Request& request) {
    if (request.target.find("watch=true") == std::string::npos) return list(2, "");
    watches.post(request.target.substr(0, request.target.find("&timeoutSeconds")));
    net::sleep_for(1min, done.get_token());
    return net::Response{};
  });
  testing::internal::CaptureStderr();
  {
    const Cache cache(*Client::connect({.server = format("http://127.0.0.1:{}", server->port())}), kNodes,
                      {.watch_idle_timeout = 200ms});
    for (int watch = 0; watch < 2; ++watch) {
      EXPECT_EQ(watches.next(), "/api/v1/nodes?watch=true&allowWatchBookmarks=true&resourceVersion=2");
    }
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  done.request_stop();
}

TEST(Cache, SaysWhyItCannotList) {
  ScriptedServer server({});
  const Cache cache(server.client(), kNodes, {});
  // The second attempt shows that the first has ended.
  for (int attempt = 0; attempt < 2; ++attempt) EXPECT_EQ(server.targets.next(), "/api/v1/nodes?limit=100");
  EXPECT_TRUE(cache.wait_until_synced(0s).failed_with(Code::Forbidden));
}

TEST(WorkQueue, ABusyKeyRunsOnceMoreAndDelaysNoOther) {
  test::Mailbox started;
  test::Mailbox release;
  WorkQueue queue([&](const std::string& key, const std::stop_token&) {
    started.post(key);
    if (key == "slow") release.next();
  });
  queue.add("slow");
  EXPECT_EQ(started.next(), "slow");
  for (const char* key : {"slow", "slow", "quick"}) queue.add(key);
  EXPECT_EQ(started.next(), "quick");
  release.post("");
  EXPECT_EQ(started.next(), "slow");
  EXPECT_EQ(queue.waiting(), 0);
  release.post("");
}

TEST(WorkQueue, TheEarliestTimerWinsAndShuttingDownStopsTheWork) {
  test::Mailbox news;
  WorkQueue queue([&](const std::string& key, const std::stop_token& stop) {
    news.post(key);
    news.post(net::sleep_for(1h, stop) ? "finished" : "stopped");
  });
  for (const Duration delay : {Duration::max(), 1ms, Duration(1h)}) queue.add_after("a", delay);
  EXPECT_EQ(news.next(), "a");
  queue.shut_down();
  EXPECT_EQ(news.next(), "stopped");
}

TEST(WorkQueue, AWorkerOutlivesAnException) {
  test::Mailbox started;
  const auto fail = [&](const std::string& key, const std::stop_token&) {
    started.post(key);
    throw std::runtime_error("on purpose");
  };
  WorkQueue queue(fail, {.max_workers = 1});
  queue.add("a");
  queue.add("b");
  EXPECT_EQ(started.next(), "a");
  EXPECT_EQ(started.next(), "b");
}

}  // namespace
}  // namespace quorate::kube
