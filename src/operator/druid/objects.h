#pragma once

#include "backup/druid/resources.h"
#include "lib/kube/client.h"
#include "operator/options.h"

// Each of etcd-druid's objects owns those of Quorate's that do its work.
namespace quorate::operate {

inline constexpr kube::Resource kEtcds{"druid.gardener.cloud", "v1alpha1", "etcds", "Etcd"};
inline constexpr kube::Resource kOpsTasks{"druid.gardener.cloud", "v1alpha1", "etcdopstasks", "EtcdOpsTask"};
inline constexpr kube::Resource kCopyTasks{"druid.gardener.cloud", "v1alpha1", "etcdcopybackupstasks",
                                           "EtcdCopyBackupsTask"};
inline constexpr kube::Resource kStatefulSets{"apps", "v1", "statefulsets", "StatefulSet"};
inline constexpr const char* kFromDruidLabel = "quorate.dev/from-druid";

// Each returns when to look again. They are called only while no etcd-druid runs.
Result<Duration> serve_etcd(const kube::Client& client, const Options& options, const json::value& etcd);
Result<Duration> serve_ops_task(const kube::Client& client, const Options& options, const json::value& task);
Result<Duration> serve_copy_task(const kube::Client& client, const Options& options, const json::value& task);

json::object child_metadata(const json::value& owner, const std::string& name);
// Null if there is none.
Result<json::value> find_beside(const kube::Client& client, const kube::Resource& resource, const json::value& owner,
                                const std::string& name);
// The same, but it fails with NameTaken if the object is another's.
Result<json::value> find_child(const kube::Client& client, const kube::Resource& resource, const json::value& owner,
                               const std::string& name);
Status compose_secret(const kube::Client& client, const json::value& owner, const druid::Recipe& recipe);
// Writes nothing if that is its status already.
Status show_status(const kube::Client& client, const kube::Resource& resource, json::value object, json::object status);

}  // namespace quorate::operate
