#include <thread>

#include "integration/kube/fixture.h"
#include "lib/kube/cache.h"
#include "lib/kube/events.h"
#include "lib/kube/leader_election.h"
#include "support/mailbox.h"

namespace quorate::kube {
namespace {

constexpr const char* kOurs = R"({"metadata":{"labels":{"ours":"yes"}},"data":{"group":"g"}})";

class Controller : public Kubernetes {
 protected:
  CacheOptions cache_options() {
    return {.labels = "ours=yes",
            .namespaces = {ns_},
            .index = [](const json::value& item) { return json::text(item, "/data/group"); },
            .on_change =
                [this](const json::value& before, const json::value& after) {
                  news_.post(format("{}>{}", name_of(before), name_of(after)));
                }};
  }

  // A lease that outlasts the test shows that a handover did not wait for it.
  std::jthread candidate(const std::string& identity, Duration renew_deadline = 30min) {
    const ElectionOptions options{.lease = {ns_, "lease"},
                                  .identity = identity,
                                  .lease_duration = 1h,
                                  .renew_deadline = renew_deadline,
                                  .retry_period = 50ms};
    return std::jthread([this, options](const std::stop_token& stop) {
      EXPECT_TRUE(run_leader_election(client_, options, stop, [&](const std::stop_token& term) {
        news_.post(options.identity + " leads");
        net::sleep_for(1h, term);
        news_.post(options.identity + " stops");
      }));
    });
  }

  void give_lease_to(const std::string& holder, int seconds) {
    const json::object spec{{"holderIdentity", holder}, {"leaseDurationSeconds", seconds}};
    ASSERT_TRUE(client_.apply(kLeases, object("lease", {{"spec", spec}}), {.field_manager = "test"}));
  }

  test::Mailbox news_;
};

TEST_F(Controller, ACacheFollowsWhatMatchesItsLabels) {
  ASSERT_TRUE(client_.create(kConfigMaps, object("a", kOurs)));
  const Cache cache(client_, kConfigMaps, cache_options());
  ASSERT_TRUE(cache.wait_until_synced(1min));
  EXPECT_EQ(news_.next(), ">a");
  EXPECT_TRUE(json::at(*cache.get({ns_, "a"}), "/metadata/managedFields").is_null());

  ASSERT_TRUE(client_.create(kConfigMaps, object("theirs")));
  ASSERT_TRUE(client_.create(kConfigMaps, object("b", kOurs)));
  EXPECT_EQ(news_.next(), ">b");
  EXPECT_EQ(cache.find("g").size(), 2);

  ASSERT_TRUE(client_.patch(kConfigMaps, {ns_, "b"}, PatchType::Merge, *json::parse(R"({"data":{"group":"h"}})")));
  EXPECT_EQ(news_.next(), "b>b");
  EXPECT_EQ(cache.find("g").size(), 1);

  ASSERT_TRUE(
      client_.patch(kConfigMaps, {ns_, "b"}, PatchType::Merge, *json::parse(R"({"metadata":{"labels":null}})")));
  EXPECT_EQ(news_.next(), "b>");
  ASSERT_TRUE(client_.remove(kConfigMaps, {ns_, "a"}));
  EXPECT_EQ(news_.next(), "a>");
  EXPECT_TRUE(cache.refs().empty());
}

TEST_F(Controller, ACacheCatchesUpWithWhatHappenedWhileTheServerWasDown) {
  ASSERT_TRUE(client_.create(kConfigMaps, object("kept", kOurs)));
  ASSERT_TRUE(client_.create(kConfigMaps, object("lost", kOurs)));
  const Cache cache(client_, kConfigMaps, cache_options());
  ASSERT_TRUE(cache.wait_until_synced(1min));
  EXPECT_EQ(news_.next(), ">kept");
  EXPECT_EQ(news_.next(), ">lost");
  const std::string version = client_.list(kConfigMaps, {.ns = ns_})->resource_version;

  server().stop();
  EXPECT_EQ(code(client_.get(kConfigMaps, {ns_, "kept"})), "ApiUnreachable");
  EXPECT_EQ(cache.refs().size(), 2);
  EXPECT_TRUE(server().etcdctl({"del", format("/registry/configmaps/{}/lost", ns_)}));
  server().start();

  const auto go_on = [](const WatchEvent&) { return true; };
  EXPECT_EQ(code(client_.watch(kConfigMaps, {.ns = ns_, .resource_version = version}, go_on)), "Expired");
  EXPECT_EQ(news_.next(), "lost>");
  ASSERT_TRUE(client_.create(kConfigMaps, object("new", kOurs)));
  EXPECT_EQ(news_.next(), ">new");
}

TEST_F(Controller, ARepeatedEventRaisesItsCountEvenAfterTheServerDroppedIt) {
  const json::value subject = *client_.create(kConfigMaps, object("a"));
  EventRecorder recorder(client_, {.component = "example.com/test", .instance = "one", .repeat_interval = 1h});
  const auto record = [&] {
    recorder.record(subject, EventType::Warning, "Broken", "it broke");
    EXPECT_TRUE(recorder.flush(1min));
    const auto events = client_.list(kEvents, {.ns = ns_, .fields = "involvedObject.uid=" + uid_of(subject)});
    EXPECT_EQ(events->items.size(), 1);
    return events->items.at(0);
  };
  const json::value first = record();
  EXPECT_EQ(json::text(first, "/type") + json::text(first, "/reason"), "WarningBroken");
  EXPECT_EQ(json::integer(record(), "/count"), 2);
  ASSERT_TRUE(client_.remove(kEvents, ref_of(first)));
  EXPECT_EQ(json::integer(record(), "/count"), 3);
}

TEST_F(Controller, ALeaderThatStopsHandsOverAtOnce) {
  std::jthread a = candidate("a");
  EXPECT_EQ(news_.next(), "a leads");
  const std::jthread b = candidate("b");
  a.request_stop();
  EXPECT_EQ(news_.next(), "a stops");
  EXPECT_EQ(news_.next(), "b leads");
  EXPECT_EQ(json::integer(*client_.get(kLeases, {ns_, "lease"}), "/spec/leaseTransitions"), 1);
}

TEST_F(Controller, ALeaderYieldsToAnotherHolderUntilThatOnesLeaseRunsOut) {
  const std::jthread a = candidate("a");
  EXPECT_EQ(news_.next(), "a leads");
  const net::Clock::time_point taken = net::Clock::now();
  give_lease_to("dead", 1);
  EXPECT_EQ(news_.next(), "a stops");
  EXPECT_EQ(news_.next(), "a leads");
  EXPECT_GE(net::Clock::now() - taken, 1s);
}

TEST_F(Controller, ALeaderStopsWhileTheServerIsDownAndResumesAfterwards) {
  give_lease_to("a", 3600);
  const std::jthread a = candidate("a", 3s);
  EXPECT_EQ(news_.next(), "a leads");
  server().stop();
  EXPECT_EQ(news_.next(), "a stops");
  server().start();
  EXPECT_EQ(news_.next(), "a leads");
}

}  // namespace
}  // namespace quorate::kube
