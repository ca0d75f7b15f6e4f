#pragma once

#include <string>
#include <vector>

#include "api/cluster.h"
#include "api/member.h"
#include "api/task.h"
#include "api/user.h"
#include "lib/base/json.h"

// The resources as JSON, and their CustomResourceDefinitions.
namespace quorate::api {

// A field that cannot be read keeps its default, and its path is added to `invalid`.
EtcdCluster read_cluster(const json::value& object, std::vector<std::string>& invalid);
EtcdMember read_member(const json::value& object);
EtcdTask read_task(const json::value& object);
EtcdUser read_user(const json::value& object);
Result<MemberSpec> read_member_spec(const json::value& spec);
Result<HostSettings> read_host_settings(const json::value& settings);

json::value to_json(const ClusterSpec& spec);
json::value to_json(const ClusterStatus& status);
// With nothing nested under `internal`, as format 1 of a node's rescue.json has it.
json::value to_flat_json(const ClusterStatus& status);
json::value to_json(const MemberSpec& spec);
json::value to_json(const MemberStatus& status);
json::value to_json(const HostSettings& settings);

json::value to_json(const TaskStatus& status);
json::value to_json(const UserStatus& status);

std::string name_of(OperationType type);

json::object cluster_definition();
json::object member_definition();
json::object task_definition();
json::object user_definition();

}  // namespace quorate::api
