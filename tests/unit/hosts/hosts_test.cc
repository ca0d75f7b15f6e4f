#include <gmock/gmock.h>

#include "api/names.h"
#include "hosts/fixtures.h"
#include "hosts/member_pod.h"
#include "hosts/pods/observe.h"

namespace quorate::hosts {
namespace {

using plan::Fit;
using plan::HostState;
using testing::HasSubstr;

json::value parsed(std::string_view text) { return *json::parse(text); }

const Time kNow = *parse_time("2030-01-01T00:00:05Z");

class PodsHost : public testing::Test {
 protected:
  PodsHost() {
    parts.own.cluster = {.name = "demo", .namespace_name = "ns", .uid = "cluster-uid"};
    parts.own.member.metadata = {.name = "demo-0", .namespace_name = "ns", .uid = "member-uid"};
    parts.own.member.spec.cluster = "demo";
    parts.own.member.spec.claim = "demo-0";
    parts.own.member.spec.settings.version = {5, 30};
    parts.own.member.spec.settings.agent_image = "agent:1";
  }

  [[nodiscard]] json::value render() const {
    return render_pod(parts.own.cluster, parts.own.member, {"registry/etcd", {}});
  }

  void run_pod(std::string_view status = R"({"phase":"Running","conditions":[{"type":"Ready","status":"True"}]})") {
    parts.pod = render();
    parts.pod.at("metadata").as_object()["creationTimestamp"] = "2030-01-01T00:00:00Z";
    parts.pod.as_object()["status"] = parsed(status);
  }

  plan::Host observe() {
    // So young a Pod is not looked up.
    Lookups lookups(*kube::Client::connect({.server = "http://127.0.0.1:1"}));
    return pods::observe(parts, lookups, kNow);
  }

  pods::Parts parts;
};

TEST_F(PodsHost, ATemplateAddsToThePodAndRemovesDefaultsWithNull) {
  parts.own.member.spec.settings.pod_template.text = R"({"metadata":{"labels":{"team":"a"}},"spec":{
    "securityContext":{"runAsUser":null},
    "containers":[{"name":"proxy","image":"proxy"},{"name":"etcd","env":[{"name":"GOGC","value":"50"}]}]}})";
  const json::value pod = render();
  EXPECT_EQ(kube::label_of(pod, "team"), "a");
  EXPECT_TRUE(json::at(pod, "/spec/securityContext/runAsUser").is_null());
  EXPECT_TRUE(json::flag(pod, "/spec/securityContext/runAsNonRoot"));
  EXPECT_EQ(json::text(pod, "/spec/containers/0/image"), "registry/etcd:v3.5.30");
  EXPECT_EQ(json::text(pod, "/spec/containers/0/env/0/name"), "GOGC");
  EXPECT_EQ(json::text(pod, "/spec/containers/1/name"), "proxy");
}

TEST_F(PodsHost, ATemplateCannotTakeAwayWhatAMemberNeeds) {
  const json::value plain = render();
  parts.own.member.spec.settings.pod_template.text =
      R"({"metadata":{"name":"x","labels":{"app.kubernetes.io/instance":"x"}},
    "spec":{"hostname":"x","initContainers":[],"volumes":[{"name":"data","persistentVolumeClaim":{"claimName":"x"}}],
    "containers":[{"name":"etcd","command":["etcd"],"image":"x"}]}})";
  const json::value pod = render();
  EXPECT_EQ(kube::name_of(pod), "demo-0");
  EXPECT_EQ(kube::label_of(pod, api::kInstanceLabel), "demo");
  EXPECT_EQ(json::at(pod, "/spec"), json::at(plain, "/spec"));
}

TEST_F(PodsHost, OnlyResourcesChangeInPlaceAndFlagsDoNotTouchThePod) {
  run_pod();
  api::Settings& settings = parts.own.member.spec.settings;
  settings.flags["snapshot-count"] = "5";
  EXPECT_EQ(observe().fit, Fit::Current);
  settings.resources.text = R"({"requests":{"cpu":"1"}})";
  EXPECT_EQ(observe().fit, Fit::Adjustable);
  settings.agent_image = "agent:2";
  EXPECT_EQ(observe().fit, Fit::Stale);
}

TEST_F(PodsHost, AResizeThatTheNodeHasNoRoomForNeedsANewPod) {
  for (const char* reason : {"Infeasible", "Deferred"}) {
    run_pod();
    parts.pod.at("status").as_object()["conditions"] =
        json::array{json::object{{"type", "PodResizePending"}, {"status", "True"}, {"reason", reason}}};
    EXPECT_EQ(observe().fit, Fit::Stale) << reason;
  }
}

TEST_F(PodsHost, APodOfAnEarlierMemberOfTheSameNameHasEnded) {
  run_pod();
  EXPECT_EQ(observe().state, HostState::Running);
  parts.own.member.metadata.uid = "another";
  EXPECT_EQ(observe().state, HostState::Ended);
  EXPECT_FALSE(observe().ready);
}

TEST_F(PodsHost, AMissingImageIsFinalAndALackOfRoomIsNot) {
  run_pod(R"({"phase":"Pending","containerStatuses":[{"image":"x:1","state":{"waiting":{"reason":"ErrImagePull"}}}]})");
  EXPECT_THAT(observe().problem, HasSubstr("x:1"));
  EXPECT_TRUE(observe().problem_is_final);
  run_pod(R"({"phase":"Pending","conditions":[{"type":"PodScheduled","status":"False","message":"no room"}]})");
  EXPECT_EQ(observe().problem, "no room");
  EXPECT_FALSE(observe().problem_is_final);
}

TEST_F(PodsHost, ACrashedContainerIsExplainedByItsLastLineOrItsSignal) {
  const auto problem_after = [&](const std::string& code) {
    run_pod(R"({"phase":"Pending","containerStatuses":[{"name":"etcd","state":{"waiting":{"reason":"CrashLoopBackOff"}},
        "lastState":{"terminated":{"message":"f a line\nserving\nno such file\n","exitCode":)" +
            code + "}}}]}");
    return observe().problem;
  };
  EXPECT_EQ(problem_after("1"), "the container etcd does not run: no such file");
  EXPECT_EQ(problem_after("137"), "the container etcd does not run: it was killed by signal 9");
}

TEST_F(PodsHost, AClaimCarriesItsMemberAndHasNoOwner) {
  parts.own.member.spec.volume_id = "abc";
  json::value claim = pods::render_claim(parts);
  EXPECT_EQ(*read_claim(claim), parts.own.member.spec);
  EXPECT_TRUE(json::items(claim, "/metadata/ownerReferences").empty());
  claim.at("metadata").at("annotations").at("quorate.dev/format") = "2";
  EXPECT_TRUE(read_claim(claim).failed_with(Code::UnreadableClaim));
}

TEST(Fixtures, WhatKubernetesFillsInIsNoDriftAndAnEditIs) {
  api::EtcdCluster cluster{.metadata = {.name = "demo", .namespace_name = "ns", .uid = "uid"}};
  cluster.spec.client_service.annotations["a"] = "b";
  const json::value wanted = render_services(cluster).front();
  const auto edited = [&](std::string_view changes) {
    json::value service = wanted;
    merge(service, parsed(changes));
    return service;
  };
  EXPECT_TRUE(is_current(edited(R"({"spec":{"clusterIP":"10.0.0.1"}})"), wanted));
  EXPECT_FALSE(is_current(edited(R"({"spec":{"selector":{"extra":"x"}}})"), wanted));
  EXPECT_FALSE(is_current(edited(R"({"spec":{"publishNotReadyAddresses":true}})"), wanted));
  EXPECT_FALSE(is_current(edited(R"({"spec":{"ports":[{"name":"client","port":1}]}})"), wanted));
  cluster.spec.client_service.annotations.clear();
  EXPECT_FALSE(is_current(wanted, render_services(cluster).front()));

  EXPECT_EQ(observe_budget(cluster.metadata, render_budget(cluster.metadata, 2)), 2);
  EXPECT_EQ(observe_budget(cluster.metadata, nullptr), std::nullopt);
}

}  // namespace
}  // namespace quorate::hosts
