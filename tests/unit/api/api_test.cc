#include <gtest/gtest.h>

#include "api/codec.h"
#include "api/owned_flags.h"

namespace quorate::api {
namespace {

using Paths = std::vector<std::string>;

const json::value& schema_in(const json::value& definition, const std::string& part) {
  return json::at(definition, "/spec/versions/0/schema/openAPIV3Schema/properties/" + part);
}

// Sets every field of the schema to something other than its default.
json::value example_of(const json::value& schema, const std::string& name = "") {
  const std::string type = json::text(schema, "/type");
  if (const json::array& choices = json::items(schema, "/enum"); !choices.empty()) return choices.back();
  if (name == "code") return "WrongKey";
  if (name == "lastKnownGood") return json::object{{"generation", 7}, {"spec", to_json(ClusterSpec())}};
  if (name == "machine" && json::flag(schema, "/x-kubernetes-preserve-unknown-fields")) {
    return to_json(HostSettings{.machine = MachineRecipe{.commands_after = {"true"}}}).at("machine");
  }
  if (json::flag(schema, "/x-kubernetes-int-or-string")) return "7Mi";
  if (json::text(schema, "/format") == "date-time") return "2026-01-31T12:00:07Z";
  if (json::text(schema, "/x-kubernetes-validations/0/message").find("duration") != std::string::npos) return "1h7m";
  if (type == "string" || type.empty()) return "3.6.7";
  if (type == "integer") return 7;
  if (type == "boolean") return true;
  if (type == "array") return json::array(1, example_of(json::at(schema, "/items")));

  const json::object* properties = json::at(schema, "/properties").if_object();
  if (name == "empty") return json::object{};
  if (properties == nullptr) return json::object{{"key", "value"}};
  json::object example;
  for (const auto& property : *properties) example[property.key()] = example_of(property.value(), property.key());
  return example;
}

json::value example_object(const json::value& definition) {
  return json::object{{"spec", example_of(schema_in(definition, "spec"))},
                      {"status", example_of(schema_in(definition, "status"))}};
}

void expect_same(const json::value& written, const json::value& original) {
  EXPECT_EQ(json::canonical(written), json::canonical(original));
}

ClusterSpec read_spec(const std::string& text, Paths& invalid) {
  return read_cluster(json::object{{"spec", *json::parse(text)}}, invalid).spec;
}

TEST(Codec, EveryFieldOfAClusterSurvivesARoundTrip) {
  const json::value object = example_object(cluster_definition());
  Paths invalid;
  const EtcdCluster cluster = read_cluster(object, invalid);
  EXPECT_EQ(invalid, Paths());
  expect_same(to_json(cluster.spec), object.at("spec"));
  expect_same(to_json(cluster.status), object.at("status"));
}

TEST(Codec, EveryFieldOfAMemberAndOfATasksStatusSurvivesARoundTrip) {
  const json::value object = example_object(member_definition());
  const EtcdMember member = read_member(object);
  expect_same(to_json(member.spec), object.at("spec"));
  expect_same(to_json(member.status), object.at("status"));
  EXPECT_TRUE(*read_member_spec(object.at("spec")) == member.spec);
  const HostSettings& settings = member.spec.settings;
  EXPECT_TRUE(*read_host_settings(to_json(settings)) == settings);

  const json::value task = example_object(task_definition());
  json::value written = to_json(read_task(task).status);
  // It follows from the state.
  written.at("conditions") = task.at("status").at("conditions");
  expect_same(written, task.at("status"));
}

TEST(Codec, DefaultsAndDeliberateZerosSurviveARoundTrip) {
  Paths invalid;
  EXPECT_TRUE(read_spec("{}", invalid) == ClusterSpec());
  const ClusterSpec zeros = read_spec(R"({"replicas":0,"hosts":{"pods":{"storage":{"className":""}}}})", invalid);
  EXPECT_EQ(zeros.replicas, 0);
  EXPECT_EQ(zeros.hosts.pods.storage.class_name, "");
  EXPECT_TRUE(read_spec(json::dump(to_json(zeros)), invalid) == zeros);
  EXPECT_EQ(json::dump(to_json(ClusterStatus())), R"({"voters":0,"internal":{}})");
  EXPECT_EQ(invalid, Paths());
}

TEST(Codec, ReadsWhatYamlMakesOfUnquotedValues) {
  Paths invalid;
  EXPECT_EQ(read_spec(R"({"etcd":{"autoCompaction":false}})", invalid).etcd.auto_compaction.text, "off");
  EXPECT_EQ(read_spec(R"({"etcd":{"autoCompaction":1000}})", invalid).etcd.auto_compaction.text, "1000");
  EXPECT_EQ(read_spec(R"({"etcd":{"quota":1048576}})", invalid).etcd.quota.value_or(api::Quantity()).bytes, kMebibyte);
  EXPECT_EQ(invalid, Paths());
}

TEST(OwnedFlags, CompactionIsReadAsEtcdReadsIt) {
  EXPECT_EQ(auto_compaction_of("", "5"), "5h");
  EXPECT_EQ(auto_compaction_of("periodic", "30m"), "30m");
  EXPECT_EQ(auto_compaction_of("revision", "1000"), "1000");
  for (const char* none : {"", "0", "0h"}) EXPECT_EQ(auto_compaction_of("periodic", none), "off");
}

TEST(Codec, AnUnreadableFieldKeepsItsDefaultAndIsNamed) {
  Paths invalid;
  const ClusterSpec spec = read_spec(
      R"({"replicas":4294967297,"version":"4.0","paused":true,"tls":{"peer":{"mode":"Off"}},"etcd":{"quota":"0"},
          "recovery":7})",
      invalid);
  EXPECT_TRUE(spec == ClusterSpec{.paused = true});
  EXPECT_EQ(invalid,
            (Paths{"spec.replicas", "spec.version", "spec.tls.peer.mode", "spec.etcd.quota", "spec.recovery"}));
  EXPECT_EQ(read_member_spec(*json::parse(R"({"ordinal":"a"})")).error().cause, "cannot read spec.ordinal");
  EXPECT_FALSE(read_member_spec(nullptr));
}

TEST(Codec, ReadsATaskWithItsMetadata) {
  const EtcdTask task = read_task(*json::parse(R"({
    "metadata": {"name":"t", "namespace":"ns", "uid":"u", "resourceVersion":"9", "generation":2,
                 "creationTimestamp":"1970-01-01T00:01:00Z", "deletionTimestamp":"1970-01-02T00:00:00Z"},
    "spec": {"cluster":"c", "restart":{}}})"));
  EXPECT_TRUE((task.metadata == Metadata{"t", "ns", "u", "9", 2, true}));
  EXPECT_EQ(task.created, Time(1min));
  EXPECT_TRUE((task.spec == TaskSpec{.cluster = "c", .restart = MemberTask()}));
}

TEST(Quantity, IsWrittenExactlyWithTheLargestBinarySuffix) {
  const auto rewritten = [](std::string_view text) {
    const auto quantity = parse_quantity(text);
    return quantity ? format_quantity(*quantity) : name_of(quantity.error().code);
  };
  EXPECT_EQ(rewritten("1024Mi"), "1Gi");
  EXPECT_EQ(rewritten("1.5Gi"), "1536Mi");
  EXPECT_EQ(rewritten("1.5k"), "1500");
  EXPECT_EQ(rewritten("2Pi"), "2Pi");
  for (const char* bad : {"", "0", "-1Gi", "Gi", "1GB", "1 Gi", "100m", "nan", "inf", "999999Pi"}) {
    EXPECT_EQ(rewritten(bad), "InvalidQuantity") << bad;
  }
  EXPECT_EQ(approximate_size(1'600'000), "1.5Mi");
}

TEST(Version, ReadsReleasesOfEtcdThreeAndOrdersThemAsNumbers) {
  EXPECT_EQ(parse_version("v3.5.30").text(), "3.5.30");
  EXPECT_EQ(parse_version("3.6").series(), "3.6");
  EXPECT_TRUE(parse_version("3.5.9") < parse_version("3.5.10"));
  for (const char* bad : {"", "3", "3.", "3.5.", "2.3.8", "3.5.-1", "3.6.0-rc.1", "3.5.99999999999"}) {
    EXPECT_FALSE(parse_version(bad).known()) << bad;
  }
  EXPECT_TRUE(is_supported({4, 0}) && is_supported({7, 99}));
  EXPECT_FALSE(is_supported({3, 27}) || is_supported({8, 0}));
}

TEST(Maintenance, AWindowStaysOpenPastMidnight) {
  const Maintenance maintenance{.windows = {{.days = {Weekday::Sat}, .start = "23:30", .duration = 1h}}};
  const Time opens = *parse_time("2026-01-31T23:30:00Z");
  EXPECT_TRUE(maintenance.is_open(opens) && maintenance.is_open(opens + 59min));
  EXPECT_FALSE(maintenance.is_open(opens - 1s) || maintenance.is_open(opens + 1h) || maintenance.is_open(opens + 24h));
  EXPECT_TRUE(Maintenance().is_open(opens));
}

}  // namespace
}  // namespace quorate::api
