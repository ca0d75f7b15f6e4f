#pragma once

#include "hosts/machines/objects.h"
#include "lib/kube/client.h"
#include "plan/core/actions.h"
#include "plan/core/observation.h"

// What a KubeadmControlPlane reads of an external etcd.
namespace quorate::hosts::machines {

bool has_external_etcd(const json::value& control_plane);
// `machines` are the control plane's.
plan::ControlPlane observe_control_plane(const json::value& control_plane, const json::array& machines);
// A merge patch that fails if the control plane has changed.
json::object render_steering(const json::value& control_plane, const json::array& machines,
                             const plan::SteerControlPlane& order, Time now);
// Sends that patch, or goes through the ClusterClass that manages the control plane.
Status steer(const kube::Client& client, const Surroundings& around, const plan::SteerControlPlane& order, Time now);
// Copies of the Secret for applications. The CA's has no key, with which kubeadm would sign for itself.
std::vector<json::value> render_kubeadm_secrets(const json::value& capi_cluster, const api::Metadata& cluster,
                                                const json::value& client_secret);

}  // namespace quorate::hosts::machines
