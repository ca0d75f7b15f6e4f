#pragma once

#include <array>
#include <string>
#include <vector>

#include "api/values.h"
#include "lib/base/json.h"
#include "lib/kube/client.h"

// What all the Kubernetes objects of a cluster have in common.
namespace quorate::hosts {

inline constexpr kube::Resource kClusters{"quorate.dev", "v1", "etcdclusters", "EtcdCluster"};
inline constexpr kube::Resource kMembers{"quorate.dev", "v1", "etcdmembers", "EtcdMember"};
inline constexpr kube::Resource kTasks{"quorate.dev", "v1", "etcdtasks", "EtcdTask"};
inline constexpr kube::Resource kUsers{"quorate.dev", "v1", "etcdusers", "EtcdUser"};

inline constexpr const char* kFieldManager = "quorate";

json::object selector_labels(const std::string& cluster);
// For an object that goes when its owner does.
json::object owned_metadata(const api::Metadata& cluster, const std::string& name, const kube::Resource& owner_kind,
                            const api::Metadata& owner);
// For one that only Quorate deletes: it has no owner, and GitOps tools do not prune it.
json::object lasting_metadata(const api::Metadata& cluster, const std::string& name);
// Empty if it has no controller.
std::string controller_uid(const json::value& object);
// Also when its labels have been tampered with.
bool belongs_to(const json::value& object, const std::string& cluster);
Error name_taken(const kube::Resource& resource, const std::string& name);

// Whether `actual` has all that `wanted` has. Lists must have the same length.
bool contains(const json::value& actual, const json::value& wanted);
// A Service has these only while Quorate wants them, so their absence counts too.
inline constexpr std::array kOptionalServiceSettings{"publishNotReadyAddresses", "trafficDistribution"};
// Those of them that `actual` has and `wanted` has not.
std::vector<const char*> surplus_settings(const json::value& actual, const json::value& wanted);
// Objects merge, and null removes. Lists of named things merge by name, and other lists replace.
void merge(json::value& base, const json::value& over);

// Fails with NameTaken if an object of another's has the name.
Status create_own(const kube::Client& client, const kube::Resource& resource, const json::value& wanted,
                  const std::string& cluster);
// Applies server-side, but never to an object of another's.
Status apply_own(const kube::Client& client, const kube::Resource& resource, const json::value& object);
// A merge patch that fails on another object of the same name.
Status patch_seen(const kube::Client& client, const kube::Resource& resource, const json::value& seen,
                  json::object changes);
// Does nothing if the object has that metadata.
Status restore_metadata(const kube::Client& client, const kube::Resource& resource, const json::value& seen,
                        const json::object& metadata);
// For the copy of a member's spec: a call that arrives late must not put an older copy in place of a newer.
Status restore_metadata_if_unchanged(const kube::Client& client, const kube::Resource& resource,
                                     const json::value& seen, json::object metadata);
// An object that is gone already is no error.
Status remove_seen(const kube::Client& client, const kube::Resource& resource, const json::value& object);

using SecretData = std::map<std::string, std::string>;
SecretData read_secret(const json::value& secret);
json::value render_secret(json::object metadata, const SecretData& data, const char* type = "Opaque");

}  // namespace quorate::hosts
