#pragma once

#include "lib/kube/resource.h"

// The names that Cluster API's contract v1beta2 fixes.
namespace quorate::hosts {

inline constexpr kube::Resource kCapiClusters{"cluster.x-k8s.io", "v1beta2", "clusters", "Cluster"};
inline constexpr kube::Resource kMachines{"cluster.x-k8s.io", "v1beta2", "machines", "Machine"};
inline constexpr kube::Resource kControlPlanes{"controlplane.cluster.x-k8s.io", "v1beta2", "kubeadmcontrolplanes",
                                               "KubeadmControlPlane"};

inline constexpr const char* kClusterNameLabel = "cluster.x-k8s.io/cluster-name";
inline constexpr const char* kControlPlaneLabel = "cluster.x-k8s.io/control-plane";
inline constexpr const char* kOwnedByClassLabel = "topology.cluster.x-k8s.io/owned";
inline constexpr const char* kPausedAnnotation = "cluster.x-k8s.io/paused";

}  // namespace quorate::hosts
