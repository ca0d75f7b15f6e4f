#include <gtest/gtest.h>

#include "api/codec.h"
#include "lib/base/files.h"

// Resources as an API server held them for the first release.
namespace quorate::api {
namespace {

json::value stored(const std::string& name) {
  return *json::parse(*read_file("tests/data/resources-v1/" + name + ".json"));
}

// A later release may write more, and nothing less or else.
void expect_kept(const json::value& written, const json::value& original, const std::string& path) {
  if (original.is_object()) {
    for (const auto& entry : original.get_object()) {
      const std::string step = "/" + std::string(entry.key());
      const json::value* found = written.is_object() ? written.get_object().if_contains(entry.key()) : nullptr;
      expect_kept(found != nullptr ? *found : json::value(), entry.value(), path + step);
    }
  } else {
    EXPECT_EQ(json::canonical(written), json::canonical(original)) << path;
  }
}

TEST(StoredResources, AClusterOpensWhole) {
  const json::value object = stored("cluster");
  std::vector<std::string> invalid;
  const EtcdCluster cluster = read_cluster(object, invalid);
  EXPECT_TRUE(invalid.empty());
  EXPECT_EQ(cluster.status.last_known_good.value().spec, cluster.spec);
  expect_kept(to_json(cluster.spec), object.at("spec"), "spec");
  expect_kept(to_flat_json(cluster.status), object.at("status"), "status");

  // It is written back with the notes under `internal`, and none is lost on the way.
  const json::value converted = to_json(cluster.status);
  EXPECT_TRUE(json::at(converted, "/lastKnownGood").is_null());
  EXPECT_TRUE(read_cluster(json::object{{"status", converted}}, invalid).status == cluster.status);
}

TEST(StoredResources, AMemberOpensWholeAndSoDoesItsClaimsCopy) {
  const json::value object = stored("member");
  const EtcdMember member = read_member(object);
  expect_kept(to_json(member.spec), object.at("spec"), "spec");
  expect_kept(to_json(member.status), object.at("status"), "status");
  const std::string copy = json::strings(stored("claim"), "/metadata/annotations").at("quorate.dev/member");
  EXPECT_EQ(*read_member_spec(*json::parse(copy)), member.spec);
}

TEST(StoredResources, ATaskAndAUserOpenWhole) {
  const EtcdTask task = read_task(stored("task"));
  EXPECT_TRUE(task.spec.snapshot);
  expect_kept(to_json(task.status), stored("task").at("status"), "status");
  const EtcdUser user = read_user(stored("user"));
  EXPECT_EQ(user.spec.permissions, (std::vector<Permission>{{"/shop/"}, {"/catalogue/", Access::Read}}));
  expect_kept(to_json(user.status), stored("user").at("status"), "status");
}

}  // namespace
}  // namespace quorate::api
