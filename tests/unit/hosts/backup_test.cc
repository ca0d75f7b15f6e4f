#include <gmock/gmock.h>

#include "hosts/objects.h"
#include "hosts/pod_pieces.h"
#include "hosts/worker.h"

namespace quorate::hosts {
namespace {

using testing::HasSubstr;
using testing::Not;

const api::Metadata kCluster{.name = "demo", .namespace_name = "ns", .uid = "cluster-uid"};
const Images kImages{"registry/etcd", {}};

api::Settings settings_with_template() {
  api::Settings settings;
  settings.version = {5, 30};
  settings.pod_template.text = R"({"spec":{"serviceAccountName":"cloud","affinity":{"podAntiAffinity":{}},
    "containers":[{"name":"proxy","image":"proxy"},{"name":"backup","env":[{"name":"HTTPS_PROXY","value":"p"}]}]}})";
  return settings;
}

json::value copier() {
  api::EtcdTask task{.metadata = {.name = "copy", .uid = "task-uid"}};
  task.spec.copy_backups = api::CopyTask{{"s3://bucket/prefix", api::SecretRef{"other"}}};
  api::Backup backup;
  backup.url = "pvc://nfs/demo";
  return render_worker(kCluster, backup, task, settings_with_template(), kImages);
}

TEST(MemberPod, HasTheBackupContainerOnlyWhileItCapturesWhateverTheTemplateSays) {
  api::EtcdMember member{.metadata = {.name = "demo-0"}};
  member.spec.settings = settings_with_template();
  EXPECT_THAT(json::dump(json::at(render_pod(kCluster, member, kImages), "/spec")), Not(HasSubstr("backup")));

  member.spec.settings.captures = true;
  member.spec.settings.store_claims = {"nfs"};
  const json::value pod = render_pod(kCluster, member, kImages);
  const json::value& backup = json::at(pod, "/spec/containers/1");
  EXPECT_EQ(json::text(backup, "/env/0/name"), "HTTPS_PROXY");
  EXPECT_THAT(json::dump(backup), HasSubstr("/mnt/stores/nfs"));
  EXPECT_THAT(json::dump(backup), Not(HasSubstr("/var/lib/etcd")));
  EXPECT_TRUE(json::at(backup, "/ports").is_null());
}

TEST(Worker, HasTheMembersIdentityButNeitherTheirSidecarsNorTheirServices) {
  const json::value pod = copier();
  EXPECT_EQ(json::text(pod, "/spec/serviceAccountName"), "cloud");
  ASSERT_EQ(json::items(pod, "/spec/containers").size(), 1U);
  EXPECT_EQ(json::text(pod, "/spec/containers/0/env/0/name"), "HTTPS_PROXY");
  EXPECT_EQ(json::text(pod, "/spec/containers/0/args/1"), "file:///mnt/stores/nfs/demo");
  EXPECT_TRUE(json::at(pod, "/spec/affinity/podAntiAffinity").is_null());
  EXPECT_FALSE(contains(json::at(pod, "/metadata/labels"), selector_labels("demo")));
  EXPECT_EQ(observe_worker(pod)->task_uid, "task-uid");
}

TEST(Worker, ThatIsKilledHasFailedForThatReason) {
  json::value pod = copier();
  EXPECT_FALSE(observe_worker(pod)->outcome);
  pod.as_object()["status"] = *json::parse(
      R"({"phase":"Failed","containerStatuses":[{"name":"backup","state":{"terminated":{"reason":"OOMKilled"}}}]})");
  const api::JobReport outcome = *observe_worker(pod)->outcome;
  EXPECT_EQ(outcome.state, api::JobReport::State::Failed);
  EXPECT_THAT(outcome.message, HasSubstr("OOMKilled"));
}

}  // namespace
}  // namespace quorate::hosts
