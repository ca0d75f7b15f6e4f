#include "operator/services.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "lib/base/format.h"
#include "lib/net/http_server.h"
#include "operator/concurrently.h"

namespace quorate::operate {
namespace {

constexpr int kClusters = 3 * kMostServicesCreatedAtOnce;

// An empty API server that is slow to create client Services, and counts how many wait.
class SlowAllocator {
 public:
  [[nodiscard]] kube::Client client() const {
    return *kube::Client::connect({.server = format("http://127.0.0.1:{}", server_->port())}, {.timeout = 1min});
  }

  [[nodiscard]] std::pair<int, int> created_and_most_waiting() {
    const std::scoped_lock lock(mutex_);
    return {created_, most_waiting_};
  }

 private:
  net::Response answer(const net::Request& request) {
    if (request.method == "GET") return {.status = 404, .body = R"({"kind":"Status","reason":"NotFound"})"};
    if (request.target.find("-client?") == std::string::npos) return {.body = "{}"};
    std::unique_lock lock(mutex_);
    most_waiting_ = std::max(most_waiting_, ++waiting_);
    arrived_.notify_all();
    arrived_.wait_for(lock, 30s, [&] { return most_waiting_ >= kMostServicesCreatedAtOnce; });
    // Time for one too many to show.
    arrived_.wait_for(lock, 200ms, [&] { return most_waiting_ > kMostServicesCreatedAtOnce; });
    --waiting_;
    ++created_;
    return {.body = "{}"};
  }

  std::mutex mutex_;
  std::condition_variable arrived_;
  int waiting_ = 0;
  int most_waiting_ = 0;
  int created_ = 0;
  const std::unique_ptr<net::HttpServer> server_ =
      *net::HttpServer::start({.address = "127.0.0.1", .max_handlers = kClusters},
                              [this](const net::Request& request) { return answer(request); });
};

TEST(Services, ManyClustersTakeTurnsToAskForAnAddress) {
  SlowAllocator server;
  const kube::Client client = server.client();
  concurrently(kClusters, [&](size_t number) {
    View view;
    view.seen.metadata = {.name = format("c{}", number), .namespace_name = "ns"};
    EXPECT_TRUE(sync_services(client, view));
  });
  EXPECT_EQ(server.created_and_most_waiting(), std::pair(kClusters, kMostServicesCreatedAtOnce));
}

}  // namespace
}  // namespace quorate::operate
