#include <gmock/gmock.h>

#include "hosts/machines/bootstrap.h"
#include "hosts/machines/handoff.h"
#include "hosts/machines/observe.h"

namespace quorate::hosts::machines {
namespace {

using testing::HasSubstr;

json::value document(const char* text) { return *json::parse(text); }

std::string version_for(const char* labels) {
  ProviderKind kind = kind_made_from({"example.test", "VSphereMachineTemplate", "any"});
  EXPECT_EQ(kind.definition_name(), "vspheremachines.example.test");
  kind.choose_version(document(labels));
  return kind.version;
}

TEST(ProviderKind, TakesTheNewestVersionOfTheNewestContract) {
  EXPECT_EQ(version_for(R"({"cluster.x-k8s.io/v1beta1":"v1beta2_v1beta10_v2alpha1"})"), "v1beta10");
  EXPECT_EQ(version_for(R"({"cluster.x-k8s.io/v1beta1":"v2","cluster.x-k8s.io/v1beta2":"v1_v2beta1"})"), "v1");
  EXPECT_EQ(version_for(R"({"cluster.x-k8s.io/v1alpha4":"v1"})"), "");
}

TEST(Machine, KeepsItsAddressAndElseTakesTheFirstOfTheBestKind) {
  Parts parts;
  parts.machine = document(R"({"status":{"addresses":[{"type":"ExternalIP","address":"192.0.2.1"},
      {"type":"InternalIP","address":"fe80::1"},{"type":"InternalIP","address":"10.0.0.1"},
      {"type":"InternalIP","address":"10.0.0.2"}]}})");
  api::MachinesHost wanted;
  EXPECT_EQ(observe(parts, wanted).address, "10.0.0.1");
  wanted.address_type = api::AddressType::ExternalDNS;
  EXPECT_EQ(observe(parts, wanted).problem, "it has no ExternalDNS");
  parts.own.member.spec.address = "10.0.0.2";
  EXPECT_EQ(observe(parts, wanted).address, "10.0.0.2");
}

TEST(Machine, TakesAnAddressBeforeANameAsVSphereListsThem) {
  Parts parts;
  parts.machine = document(R"({"status":{"addresses":[{"type":"InternalDNS","address":"vm-1"},
      {"type":"ExternalIP","address":"192.0.2.1"}]}})");
  EXPECT_EQ(observe(parts, {}).address, "192.0.2.1");
}

TEST(Machine, TakesItsProvidersAddressUntilItHasItsOwn) {
  Parts parts;
  parts.machine = document(R"({"status":{"phase":"Pending"}})");
  api::MachinesHost wanted;
  wanted.address_type = api::AddressType::InternalIP;
  EXPECT_EQ(observe(parts, wanted).address, "");
  parts.infrastructure_addresses = document(R"([{"type":"InternalIP","address":"10.0.0.1"}])").as_array();
  EXPECT_EQ(observe(parts, wanted).address, "10.0.0.1");

  // The provider's object is not read while the agent answers.
  parts.own.member.spec.address = "10.0.0.1";
  const json::array listed = std::exchange(parts.infrastructure_addresses, {});
  EXPECT_EQ(observe(parts, wanted).address, "10.0.0.1");
  EXPECT_EQ(observe(parts, wanted).problem, "");

  parts.infrastructure_addresses = listed;
  parts.machine = document(R"({"status":{"addresses":[{"type":"InternalIP","address":"10.0.0.2"}]}})");
  EXPECT_EQ(observe(parts, wanted).address, "10.0.0.2");
}

TEST(Machine, PassesTheFilterThatItsClusterPasses) {
  constexpr const char* kFilter = "cluster.x-k8s.io/watch-filter";
  Parts parts;
  parts.own.member.spec.machine.emplace();
  parts.own.member.spec.settings.machine.emplace();
  EXPECT_FALSE(json::strings(render_machine(parts, {}), "/metadata/labels").contains(kFilter));
  const json::value cluster = document(R"({"metadata":{"labels":{"cluster.x-k8s.io/watch-filter":"a"}}})");
  EXPECT_EQ(kube::label_of(render_machine(parts, {.cluster = cluster}), kFilter), "a");
  EXPECT_EQ(kube::label_of(render_infrastructure(parts, cluster, nullptr), kFilter), "a");
}

TEST(Machine, IsVacatedOnlyWhenItsInfrastructureIsGone) {
  Parts parts;
  parts.own.member.spec.address = "10.0.0.1";
  EXPECT_EQ(observe(parts, {}).volume.state, plan::VolumeState::Doomed);
  EXPECT_FALSE(observe(parts, {}).vacated);
  parts.has_infrastructure = false;
  EXPECT_TRUE(observe(parts, {}).vacated);
}

TEST(ControlPlane, IsNotSettledWhileAMachineFromBeforeTheHandoffRuns) {
  const json::value plane = document(R"({"status":{"observedGeneration":2,"replicas":1,"upToDateReplicas":1},
      "metadata":{"generation":2,"annotations":{"quorate.dev/rollout-after":"2030-01-02T00:00:00Z"}}})");
  const auto is_settled_with = [&](const char* machines) {
    return observe_control_plane(plane, document(machines).as_array()).settled;
  };
  EXPECT_TRUE(is_settled_with(R"([{"metadata":{"creationTimestamp":"2030-01-03T00:00:00Z"}}])"));
  EXPECT_FALSE(is_settled_with(R"([{"metadata":{"creationTimestamp":"2030-01-01T00:00:00Z"}}])"));
  EXPECT_FALSE(is_settled_with("[]"));
}

TEST(ControlPlane, KeepsAPauseThatIsAnothers) {
  const json::value plane = document(R"({"metadata":{"annotations":{"cluster.x-k8s.io/paused":""}}})");
  for (const bool pause : {false, true}) {
    const json::value patch = render_steering(plane, {}, {{"https://a:2379"}, "sum", pause}, {});
    EXPECT_FALSE(json::at(patch, "/metadata/annotations").as_object().contains(kPausedAnnotation));
  }
}

TEST(ControlPlane, RollsItsPresentMachinesAndNotTheOneThatItMakesAtOnce) {
  const auto after_with = [](const std::string& created) {
    const json::array machines(1, json::object{{"metadata", json::object{{"creationTimestamp", created}}}});
    const json::value patch = render_steering(document(R"({"status":{"replicas":1}})"), machines,
                                              {{"https://a:2379"}, "sum"}, *parse_time("2030-01-01T00:00:10.2Z"));
    return json::text(patch, "/spec/rollout/after");
  };
  EXPECT_EQ(after_with("2030-01-01T00:00:01Z"), "2030-01-01T00:00:10Z");
  EXPECT_EQ(after_with("2030-01-01T00:00:10Z"), "2030-01-01T00:00:11Z");
}

TEST(Bootstrap, RefusesAFileThatItWritesItself) {
  const api::MachineRecipe recipe{.files = {{"/etc/containerd/certs.d/docker.io/hosts.toml"}},
                                  .registry_mirrors = {{"docker.io", "https://mirror.test"}}};
  EXPECT_THAT(render_bootstrap(recipe, "").error().cause, HasSubstr("hosts.toml, which Quorate writes itself"));
}

}  // namespace
}  // namespace quorate::hosts::machines
