// Code generated from the CRDs by `make crds`. DO NOT EDIT.

package v1

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// EtcdCluster: An etcd cluster that Quorate creates, changes and heals.
type EtcdCluster struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EtcdClusterSpec   `json:"spec"`
	Status EtcdClusterStatus `json:"status,omitzero"`
}

// EtcdClusterList is what a list of EtcdClusters returns.
type EtcdClusterList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EtcdCluster `json:"items"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdCluster) DeepCopy() *EtcdCluster {
	if in == nil {
		return nil
	}
	return &EtcdCluster{in.TypeMeta, *in.ObjectMeta.DeepCopy(), *in.Spec.DeepCopy(), *in.Status.DeepCopy()}
}

// DeepCopyObject implements runtime.Object.
func (in *EtcdCluster) DeepCopyObject() runtime.Object { return in.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (in *EtcdClusterList) DeepCopyObject() runtime.Object {
	return &EtcdClusterList{in.TypeMeta, *in.ListMeta.DeepCopy(), copyEach(in.Items)}
}

// EtcdMember: One member of an EtcdCluster. Quorate alone writes it.
type EtcdMember struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EtcdMemberSpec   `json:"spec"`
	Status EtcdMemberStatus `json:"status,omitzero"`
}

// EtcdMemberList is what a list of EtcdMembers returns.
type EtcdMemberList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EtcdMember `json:"items"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMember) DeepCopy() *EtcdMember {
	if in == nil {
		return nil
	}
	return &EtcdMember{in.TypeMeta, *in.ObjectMeta.DeepCopy(), *in.Spec.DeepCopy(), *in.Status.DeepCopy()}
}

// DeepCopyObject implements runtime.Object.
func (in *EtcdMember) DeepCopyObject() runtime.Object { return in.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (in *EtcdMemberList) DeepCopyObject() runtime.Object {
	return &EtcdMemberList{in.TypeMeta, *in.ListMeta.DeepCopy(), copyEach(in.Items)}
}

// EtcdTask: One request for work on an EtcdCluster.
type EtcdTask struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EtcdTaskSpec   `json:"spec"`
	Status EtcdTaskStatus `json:"status,omitzero"`
}

// EtcdTaskList is what a list of EtcdTasks returns.
type EtcdTaskList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EtcdTask `json:"items"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTask) DeepCopy() *EtcdTask {
	if in == nil {
		return nil
	}
	return &EtcdTask{in.TypeMeta, *in.ObjectMeta.DeepCopy(), *in.Spec.DeepCopy(), *in.Status.DeepCopy()}
}

// DeepCopyObject implements runtime.Object.
func (in *EtcdTask) DeepCopyObject() runtime.Object { return in.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (in *EtcdTaskList) DeepCopyObject() runtime.Object {
	return &EtcdTaskList{in.TypeMeta, *in.ListMeta.DeepCopy(), copyEach(in.Items)}
}

// EtcdUser: One user of an EtcdCluster's etcd, with this object's name. Deleting it revokes the user.
type EtcdUser struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   EtcdUserSpec   `json:"spec"`
	Status EtcdUserStatus `json:"status,omitzero"`
}

// EtcdUserList is what a list of EtcdUsers returns.
type EtcdUserList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []EtcdUser `json:"items"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdUser) DeepCopy() *EtcdUser {
	if in == nil {
		return nil
	}
	return &EtcdUser{in.TypeMeta, *in.ObjectMeta.DeepCopy(), *in.Spec.DeepCopy(), *in.Status.DeepCopy()}
}

// DeepCopyObject implements runtime.Object.
func (in *EtcdUser) DeepCopyObject() runtime.Object { return in.DeepCopy() }

// DeepCopyObject implements runtime.Object.
func (in *EtcdUserList) DeepCopyObject() runtime.Object {
	return &EtcdUserList{in.TypeMeta, *in.ListMeta.DeepCopy(), copyEach(in.Items)}
}

// EtcdClusterSpecHostsPodsStorage: Each member's PersistentVolumeClaim.
type EtcdClusterSpecHostsPodsStorage struct {
	// The size of each member's volume; three times the quota leaves room for logs and defragmentation. A larger
	// size expands the volumes where their class allows it. Otherwise members are replaced, one at a time. Default:
	// 24Gi.
	Size *resource.Quantity `json:"size,omitempty"`
	// The storage class; if omitted, the default class. A new class replaces the members, one at a time.
	ClassName string `json:"className,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsPodsStorage) DeepCopy() *EtcdClusterSpecHostsPodsStorage {
	if in == nil {
		return nil
	}
	out := *in
	out.Size = copyQuantity(in.Size)
	return &out
}

// EtcdClusterSpecHostsPods: Each member is a Pod with a volume claim.
type EtcdClusterSpecHostsPods struct {
	// Each member's PersistentVolumeClaim.
	Storage *EtcdClusterSpecHostsPodsStorage `json:"storage,omitempty"`
	// The requests and limits of the etcd container; if omitted, it requests 100m and 128Mi. A change is made in
	// place where Kubernetes allows it.
	Resources *apiextensionsv1.JSON `json:"resources,omitempty"`
	// A Pod's metadata and spec, merged over each member's Pod. Lists of named things, such as containers, env and
	// volumes, merge by name, and other lists replace. Quorate's own labels, names and command stay.
	Template *apiextensionsv1.JSON `json:"template,omitempty"`
	// Members advertise MEMBER.DOMAIN, which your DNS must lead to their Pods, also from another Kubernetes cluster.
	// A change replaces each member.
	Domain string `json:"domain,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsPods) DeepCopy() *EtcdClusterSpecHostsPods {
	if in == nil {
		return nil
	}
	out := *in
	out.Storage = in.Storage.DeepCopy()
	out.Resources = in.Resources.DeepCopy()
	out.Template = in.Template.DeepCopy()
	return &out
}

// EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator is one of the constants below.
type EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator string

const (
	EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperatorIn           EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator = "In"
	EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperatorNotIn        EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator = "NotIn"
	EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperatorExists       EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator = "Exists"
	EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperatorDoesNotExist EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator = "DoesNotExist"
)

type EtcdClusterSpecHostsNodesSelectorMatchExpressionsItem struct {
	// The label.
	Key string `json:"key"`
	// How it is compared.
	Operator EtcdClusterSpecHostsNodesSelectorMatchExpressionsItemOperator `json:"operator"`
	// For In and NotIn.
	Values []string `json:"values,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsNodesSelectorMatchExpressionsItem) DeepCopy() *EtcdClusterSpecHostsNodesSelectorMatchExpressionsItem {
	if in == nil {
		return nil
	}
	out := *in
	out.Values = copyFlat(in.Values)
	return &out
}

// EtcdClusterSpecHostsNodesSelector: The nodes that may have a member; if omitted, the control plane's.
type EtcdClusterSpecHostsNodesSelector struct {
	// Labels that a node must have.
	MatchLabels map[string]string `json:"matchLabels,omitempty"`
	// Further requirements, as in any label selector.
	MatchExpressions []EtcdClusterSpecHostsNodesSelectorMatchExpressionsItem `json:"matchExpressions,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsNodesSelector) DeepCopy() *EtcdClusterSpecHostsNodesSelector {
	if in == nil {
		return nil
	}
	out := *in
	out.MatchLabels = copyFlatMap(in.MatchLabels)
	out.MatchExpressions = copyEach(in.MatchExpressions)
	return &out
}

// EtcdClusterSpecHostsNodes: Each member is a static pod on a node, so that the API server can run on it.
type EtcdClusterSpecHostsNodes struct {
	// The nodes that may have a member; if omitted, the control plane's.
	Selector *EtcdClusterSpecHostsNodesSelector `json:"selector,omitempty"`
	// Where each node keeps its member's data. Default: /var/lib/etcd.
	DataDirectory string `json:"dataDirectory,omitempty"`
	// The kubelets' staticPodPath. Default: /etc/kubernetes/manifests.
	ManifestDirectory string `json:"manifestDirectory,omitempty"`
	// The port for clients. A member also takes the next four. Default: 2379.
	ClientPort *int32 `json:"clientPort,omitempty"`
	// The requests and limits of the etcd container.
	Resources *apiextensionsv1.JSON `json:"resources,omitempty"`
	// Merged over each static pod, as for Pods. A static pod can refer to no Secret, ConfigMap or service account.
	Template *apiextensionsv1.JSON `json:"template,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsNodes) DeepCopy() *EtcdClusterSpecHostsNodes {
	if in == nil {
		return nil
	}
	out := *in
	out.Selector = in.Selector.DeepCopy()
	out.ClientPort = copyPointer(in.ClientPort)
	out.Resources = in.Resources.DeepCopy()
	out.Template = in.Template.DeepCopy()
	return &out
}

// EtcdClusterSpecHostsMachinesControlPlaneRef: The KubeadmControlPlane that is given the endpoints. If omitted,
// the Cluster's, if it is of that kind.
type EtcdClusterSpecHostsMachinesControlPlaneRef struct {
	// Its API group.
	ApiGroup string `json:"apiGroup"`
	// Its kind.
	Kind string `json:"kind"`
	// Its name, in this namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachinesControlPlaneRef) DeepCopy() *EtcdClusterSpecHostsMachinesControlPlaneRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecHostsMachinesInfrastructureRef: Any provider's machine template. Its image must have containerd
// and a kubelet.
type EtcdClusterSpecHostsMachinesInfrastructureRef struct {
	// Its API group.
	ApiGroup string `json:"apiGroup"`
	// Its kind.
	Kind string `json:"kind"`
	// Its name, in this namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachinesInfrastructureRef) DeepCopy() *EtcdClusterSpecHostsMachinesInfrastructureRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecHostsMachinesFormat is one of the constants below.
type EtcdClusterSpecHostsMachinesFormat string

const (
	EtcdClusterSpecHostsMachinesFormatCloudConfig  EtcdClusterSpecHostsMachinesFormat = "cloud-config"
	EtcdClusterSpecHostsMachinesFormatIgnition     EtcdClusterSpecHostsMachinesFormat = "ignition"
	EtcdClusterSpecHostsMachinesFormatBottlerocket EtcdClusterSpecHostsMachinesFormat = "bottlerocket"
)

type EtcdClusterSpecHostsMachinesFilesItem struct {
	// Where it is written.
	Path string `json:"path"`
	// Its text, which is written as it is.
	Content string `json:"content,omitempty"`
	// In octal, and in quotes. Default: 0644.
	Permissions string `json:"permissions,omitempty"`
	// USER or USER:GROUP; if omitted, root.
	Owner string `json:"owner,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachinesFilesItem) DeepCopy() *EtcdClusterSpecHostsMachinesFilesItem {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

type EtcdClusterSpecHostsMachinesUsersItem struct {
	// The account, which has no password.
	Name string `json:"name"`
	// Further groups, which the image must have.
	Groups []string `json:"groups,omitempty"`
	// Public keys, one line each.
	SshAuthorizedKeys []string `json:"sshAuthorizedKeys,omitempty"`
	// Its login shell.
	Shell string `json:"shell,omitempty"`
	// Whether it may become root.
	Sudo *bool `json:"sudo,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachinesUsersItem) DeepCopy() *EtcdClusterSpecHostsMachinesUsersItem {
	if in == nil {
		return nil
	}
	out := *in
	out.Groups = copyFlat(in.Groups)
	out.SshAuthorizedKeys = copyFlat(in.SshAuthorizedKeys)
	out.Sudo = copyPointer(in.Sudo)
	return &out
}

// EtcdClusterSpecHostsMachinesProxy: For pulling images, and for the commands.
type EtcdClusterSpecHostsMachinesProxy struct {
	// The proxy, for HTTP and HTTPS.
	URL string `json:"url"`
	// Hosts, domains and networks that are reached without it.
	NoProxy []string `json:"noProxy,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachinesProxy) DeepCopy() *EtcdClusterSpecHostsMachinesProxy {
	if in == nil {
		return nil
	}
	out := *in
	out.NoProxy = copyFlat(in.NoProxy)
	return &out
}

type EtcdClusterSpecHostsMachinesRegistryMirrorsItem struct {
	// The registry that images name, such as docker.io.
	Registry string `json:"registry"`
	// What is asked first.
	URL string `json:"url"`
	// The mirror's CA, in PEM.
	CaCertificate string `json:"caCertificate,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachinesRegistryMirrorsItem) DeepCopy() *EtcdClusterSpecHostsMachinesRegistryMirrorsItem {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecHostsMachinesAddressType is one of the constants below.
type EtcdClusterSpecHostsMachinesAddressType string

const (
	EtcdClusterSpecHostsMachinesAddressTypeInternalIP  EtcdClusterSpecHostsMachinesAddressType = "InternalIP"
	EtcdClusterSpecHostsMachinesAddressTypeInternalDNS EtcdClusterSpecHostsMachinesAddressType = "InternalDNS"
	EtcdClusterSpecHostsMachinesAddressTypeExternalIP  EtcdClusterSpecHostsMachinesAddressType = "ExternalIP"
	EtcdClusterSpecHostsMachinesAddressTypeExternalDNS EtcdClusterSpecHostsMachinesAddressType = "ExternalDNS"
)

// EtcdClusterSpecHostsMachines: Each member is a Cluster API Machine that never becomes a Node. A change of what
// a Machine is made from replaces the members, one at a time.
type EtcdClusterSpecHostsMachines struct {
	// The Cluster that this etcd serves, in this namespace.
	ClusterName string `json:"clusterName"`
	// The KubeadmControlPlane that is given the endpoints. If omitted, the Cluster's, if it is of that kind.
	ControlPlaneRef *EtcdClusterSpecHostsMachinesControlPlaneRef `json:"controlPlaneRef,omitempty"`
	// Any provider's machine template. Its image must have containerd and a kubelet.
	InfrastructureRef EtcdClusterSpecHostsMachinesInfrastructureRef `json:"infrastructureRef"`
	// A Machine's spec.version, by which some providers choose its image. If omitted, the control plane's at the
	// time.
	KubernetesVersion string `json:"kubernetesVersion,omitempty"`
	// The kind of bootstrap data that the image reads. Default: cloud-config.
	Format EtcdClusterSpecHostsMachinesFormat `json:"format,omitempty"`
	// Further files.
	Files []EtcdClusterSpecHostsMachinesFilesItem `json:"files,omitempty"`
	// Further accounts.
	Users []EtcdClusterSpecHostsMachinesUsersItem `json:"users,omitempty"`
	// Shell commands that run once, before the kubelet starts. If one fails, the Machine does not start etcd.
	CommandsBefore []string `json:"commandsBefore,omitempty"`
	// The same, after the kubelet has been started.
	CommandsAfter []string `json:"commandsAfter,omitempty"`
	// For pulling images, and for the commands.
	Proxy *EtcdClusterSpecHostsMachinesProxy `json:"proxy,omitempty"`
	// Where images are pulled from.
	RegistryMirrors []EtcdClusterSpecHostsMachinesRegistryMirrorsItem `json:"registryMirrors,omitempty"`
	// Which of a new Machine's addresses is used. If omitted, the first that it has of InternalIP, ExternalIP,
	// InternalDNS and ExternalDNS.
	AddressType EtcdClusterSpecHostsMachinesAddressType `json:"addressType,omitempty"`
	// How long a new Machine's agent may take to answer before the Machine is replaced. Default: 20m.
	BootTimeout string `json:"bootTimeout,omitempty"`
	// The requests and limits of the etcd container.
	Resources *apiextensionsv1.JSON `json:"resources,omitempty"`
	// Merged over each static pod, as on nodes.
	Template *apiextensionsv1.JSON `json:"template,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHostsMachines) DeepCopy() *EtcdClusterSpecHostsMachines {
	if in == nil {
		return nil
	}
	out := *in
	out.ControlPlaneRef = in.ControlPlaneRef.DeepCopy()
	out.InfrastructureRef = *in.InfrastructureRef.DeepCopy()
	out.Files = copyEach(in.Files)
	out.Users = copyEach(in.Users)
	out.CommandsBefore = copyFlat(in.CommandsBefore)
	out.CommandsAfter = copyFlat(in.CommandsAfter)
	out.Proxy = in.Proxy.DeepCopy()
	out.RegistryMirrors = copyEach(in.RegistryMirrors)
	out.Resources = in.Resources.DeepCopy()
	out.Template = in.Template.DeepCopy()
	return &out
}

// EtcdClusterSpecHosts: Where the members run: one kind of host.
type EtcdClusterSpecHosts struct {
	// Each member is a Pod with a volume claim.
	Pods *EtcdClusterSpecHostsPods `json:"pods,omitempty"`
	// Each member is a static pod on a node, so that the API server can run on it.
	Nodes *EtcdClusterSpecHostsNodes `json:"nodes,omitempty"`
	// Each member is a Cluster API Machine that never becomes a Node. A change of what a Machine is made from
	// replaces the members, one at a time.
	Machines *EtcdClusterSpecHostsMachines `json:"machines,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecHosts) DeepCopy() *EtcdClusterSpecHosts {
	if in == nil {
		return nil
	}
	out := *in
	out.Pods = in.Pods.DeepCopy()
	out.Nodes = in.Nodes.DeepCopy()
	out.Machines = in.Machines.DeepCopy()
	return &out
}

// EtcdClusterSpecTlsClientMode is one of the constants below.
type EtcdClusterSpecTlsClientMode string

const (
	EtcdClusterSpecTlsClientModeManaged  EtcdClusterSpecTlsClientMode = "Managed"
	EtcdClusterSpecTlsClientModeProvided EtcdClusterSpecTlsClientMode = "Provided"
	EtcdClusterSpecTlsClientModeDisabled EtcdClusterSpecTlsClientMode = "Disabled"
)

// EtcdClusterSpecTlsClientCaSecretRef: For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If
// omitted, Quorate makes one.
type EtcdClusterSpecTlsClientCaSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsClientCaSecretRef) DeepCopy() *EtcdClusterSpecTlsClientCaSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecTlsClientSecretRef: For Provided: ca.crt, and the tls.crt and tls.key that every member uses.
// The certificate must cover *.NAME-peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc.
type EtcdClusterSpecTlsClientSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsClientSecretRef) DeepCopy() *EtcdClusterSpecTlsClientSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecTlsClientIssuerRef: For Managed: an issuer of cert-manager's, which then signs and renews the
// certificates. Applications find theirs in the Secret NAME-issued-client.
type EtcdClusterSpecTlsClientIssuerRef struct {
	// The issuer's name.
	Name string `json:"name"`
	// Such as Issuer or ClusterIssuer. Default: Issuer.
	Kind string `json:"kind,omitempty"`
	// Its API group. Default: cert-manager.io.
	Group string `json:"group,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsClientIssuerRef) DeepCopy() *EtcdClusterSpecTlsClientIssuerRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecTlsClientClientAuth is one of the constants below.
type EtcdClusterSpecTlsClientClientAuth string

const (
	EtcdClusterSpecTlsClientClientAuthRequired EtcdClusterSpecTlsClientClientAuth = "Required"
	EtcdClusterSpecTlsClientClientAuthNone     EtcdClusterSpecTlsClientClientAuth = "None"
)

// EtcdClusterSpecTlsClient: TLS between clients and etcd. After a change of scheme or CA, both the old and the
// new work until an EtcdTask finishClientTLS.
type EtcdClusterSpecTlsClient struct {
	// Managed: Quorate issues and renews the certificates. Provided: they come from secretRef. Disabled: no TLS.
	// Default: Managed.
	Mode EtcdClusterSpecTlsClientMode `json:"mode,omitempty"`
	// For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If omitted, Quorate makes one.
	CaSecretRef *EtcdClusterSpecTlsClientCaSecretRef `json:"caSecretRef,omitempty"`
	// For Provided: ca.crt, and the tls.crt and tls.key that every member uses. The certificate must cover *.NAME-
	// peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc.
	SecretRef *EtcdClusterSpecTlsClientSecretRef `json:"secretRef,omitempty"`
	// For Managed: an issuer of cert-manager's, which then signs and renews the certificates. Applications find
	// theirs in the Secret NAME-issued-client.
	IssuerRef *EtcdClusterSpecTlsClientIssuerRef `json:"issuerRef,omitempty"`
	// Whether a client must show a certificate from the client CA. Default: Required.
	ClientAuth EtcdClusterSpecTlsClientClientAuth `json:"clientAuth,omitempty"`
	// Further DNS names and IP addresses for Managed server certificates.
	ExtraSANs []string `json:"extraSANs,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsClient) DeepCopy() *EtcdClusterSpecTlsClient {
	if in == nil {
		return nil
	}
	out := *in
	out.CaSecretRef = in.CaSecretRef.DeepCopy()
	out.SecretRef = in.SecretRef.DeepCopy()
	out.IssuerRef = in.IssuerRef.DeepCopy()
	out.ExtraSANs = copyFlat(in.ExtraSANs)
	return &out
}

// EtcdClusterSpecTlsPeerMode is one of the constants below.
type EtcdClusterSpecTlsPeerMode string

const (
	EtcdClusterSpecTlsPeerModeManaged  EtcdClusterSpecTlsPeerMode = "Managed"
	EtcdClusterSpecTlsPeerModeProvided EtcdClusterSpecTlsPeerMode = "Provided"
	EtcdClusterSpecTlsPeerModeDisabled EtcdClusterSpecTlsPeerMode = "Disabled"
)

// EtcdClusterSpecTlsPeerCaSecretRef: For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If
// omitted, Quorate makes one.
type EtcdClusterSpecTlsPeerCaSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsPeerCaSecretRef) DeepCopy() *EtcdClusterSpecTlsPeerCaSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecTlsPeerSecretRef: For Provided: ca.crt, and the tls.crt and tls.key that every member uses. The
// certificate must cover *.NAME-peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc.
type EtcdClusterSpecTlsPeerSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsPeerSecretRef) DeepCopy() *EtcdClusterSpecTlsPeerSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecTlsPeerIssuerRef: For Managed: an issuer of cert-manager's, which then signs and renews the
// certificates. Applications find theirs in the Secret NAME-issued-client.
type EtcdClusterSpecTlsPeerIssuerRef struct {
	// The issuer's name.
	Name string `json:"name"`
	// Such as Issuer or ClusterIssuer. Default: Issuer.
	Kind string `json:"kind,omitempty"`
	// Its API group. Default: cert-manager.io.
	Group string `json:"group,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsPeerIssuerRef) DeepCopy() *EtcdClusterSpecTlsPeerIssuerRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecTlsPeer: TLS between members.
type EtcdClusterSpecTlsPeer struct {
	// Managed: Quorate issues and renews the certificates. Provided: they come from secretRef. Disabled: no TLS.
	// Default: Managed.
	Mode EtcdClusterSpecTlsPeerMode `json:"mode,omitempty"`
	// For Managed: your CA, as tls.crt and tls.key (or ca.crt and ca.key). If omitted, Quorate makes one.
	CaSecretRef *EtcdClusterSpecTlsPeerCaSecretRef `json:"caSecretRef,omitempty"`
	// For Provided: ca.crt, and the tls.crt and tls.key that every member uses. The certificate must cover *.NAME-
	// peer.NAMESPACE.svc, and for clients also NAME-client.NAMESPACE.svc.
	SecretRef *EtcdClusterSpecTlsPeerSecretRef `json:"secretRef,omitempty"`
	// For Managed: an issuer of cert-manager's, which then signs and renews the certificates. Applications find
	// theirs in the Secret NAME-issued-client.
	IssuerRef *EtcdClusterSpecTlsPeerIssuerRef `json:"issuerRef,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTlsPeer) DeepCopy() *EtcdClusterSpecTlsPeer {
	if in == nil {
		return nil
	}
	out := *in
	out.CaSecretRef = in.CaSecretRef.DeepCopy()
	out.SecretRef = in.SecretRef.DeepCopy()
	out.IssuerRef = in.IssuerRef.DeepCopy()
	return &out
}

// EtcdClusterSpecTls: TLS for clients and for peers, each with its own CA.
type EtcdClusterSpecTls struct {
	// TLS between clients and etcd. After a change of scheme or CA, both the old and the new work until an EtcdTask
	// finishClientTLS.
	Client *EtcdClusterSpecTlsClient `json:"client,omitempty"`
	// TLS between members.
	Peer *EtcdClusterSpecTlsPeer `json:"peer,omitempty"`
	// How long a Managed certificate lasts. It is renewed, with no restart, after a third of that. Default: 365d.
	LeafLifetime string `json:"leafLifetime,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecTls) DeepCopy() *EtcdClusterSpecTls {
	if in == nil {
		return nil
	}
	out := *in
	out.Client = in.Client.DeepCopy()
	out.Peer = in.Peer.DeepCopy()
	return &out
}

// EtcdClusterSpecClientServiceType is one of the constants below.
type EtcdClusterSpecClientServiceType string

const (
	EtcdClusterSpecClientServiceTypeClusterIP    EtcdClusterSpecClientServiceType = "ClusterIP"
	EtcdClusterSpecClientServiceTypeNodePort     EtcdClusterSpecClientServiceType = "NodePort"
	EtcdClusterSpecClientServiceTypeLoadBalancer EtcdClusterSpecClientServiceType = "LoadBalancer"
)

// EtcdClusterSpecClientService: The Service NAME-client.
type EtcdClusterSpecClientService struct {
	// The Service's type. Default: ClusterIP.
	Type EtcdClusterSpecClientServiceType `json:"type,omitempty"`
	// Annotations for the Service.
	Annotations map[string]string `json:"annotations,omitempty"`
	// Labels for the Service, beside Quorate's own.
	Labels map[string]string `json:"labels,omitempty"`
	// The trafficDistribution of the Service and its aliases, such as PreferClose.
	TrafficDistribution string `json:"trafficDistribution,omitempty"`
	// Further ports of the Service and its aliases that lead to the client port, as 2379 does.
	ExtraPorts []int32 `json:"extraPorts,omitempty"`
	// The Service also has port 2380, for tools that derive NetworkPolicies from its ports.
	IncludePeerPort *bool `json:"includePeerPort,omitempty"`
	// The names of further Services that lead to the members. Managed certificates cover them. One that exists is
	// taken over by an EtcdTask retireSource, and not before.
	Aliases []string `json:"aliases,omitempty"`
	// The DNS name or IP address at which the Service is reached from outside. Members advertise it beside their
	// own, and Managed certificates cover it. A change restarts the members, one at a time.
	ExternalHost string `json:"externalHost,omitempty"`
	// The port at externalHost. Default: 2379.
	ExternalPort *int32 `json:"externalPort,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecClientService) DeepCopy() *EtcdClusterSpecClientService {
	if in == nil {
		return nil
	}
	out := *in
	out.Annotations = copyFlatMap(in.Annotations)
	out.Labels = copyFlatMap(in.Labels)
	out.ExtraPorts = copyFlat(in.ExtraPorts)
	out.IncludePeerPort = copyPointer(in.IncludePeerPort)
	out.Aliases = copyFlat(in.Aliases)
	out.ExternalPort = copyPointer(in.ExternalPort)
	return &out
}

// EtcdClusterSpecAuthRootPasswordSecretRef: The password of root, as the entry `password`. If omitted, Quorate
// makes one, in the Secret NAME-root.
type EtcdClusterSpecAuthRootPasswordSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecAuthRootPasswordSecretRef) DeepCopy() *EtcdClusterSpecAuthRootPasswordSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecAuth: etcd's users and roles.
type EtcdClusterSpecAuth struct {
	// Turns etcd's auth on, after which each client needs an EtcdUser. Auth that was turned on by hand stays on.
	Enabled *bool `json:"enabled,omitempty"`
	// The password of root, as the entry `password`. If omitted, Quorate makes one, in the Secret NAME-root.
	RootPasswordSecretRef *EtcdClusterSpecAuthRootPasswordSecretRef `json:"rootPasswordSecretRef,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecAuth) DeepCopy() *EtcdClusterSpecAuth {
	if in == nil {
		return nil
	}
	out := *in
	out.Enabled = copyPointer(in.Enabled)
	out.RootPasswordSecretRef = in.RootPasswordSecretRef.DeepCopy()
	return &out
}

// EtcdClusterSpecNetworkPolicy: If given, a NetworkPolicy shields the members' Pods.
type EtcdClusterSpecNetworkPolicy struct {
	// Who may reach the client port, as the `from` of a NetworkPolicy; if omitted, the Pods of this namespace.
	Clients []apiextensionsv1.JSON `json:"clients,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecNetworkPolicy) DeepCopy() *EtcdClusterSpecNetworkPolicy {
	if in == nil {
		return nil
	}
	out := *in
	out.Clients = copyEach(in.Clients)
	return &out
}

// EtcdClusterSpecEtcd: etcd's own settings. A change restarts the members, one at a time.
type EtcdClusterSpecEtcd struct {
	// Overrides the image's repository and tag. It must hold the etcd of `version`.
	Image string `json:"image,omitempty"`
	// The size of the database at which etcd refuses writes. If omitted, 8Gi, or a third of the volume if that is
	// less.
	Quota *resource.Quantity `json:"quota,omitempty"`
	// How much history etcd keeps: a duration, a number of revisions, or off. Unless it is off, history that the
	// backup has also goes to clear NOSPACE. Default: 1h.
	AutoCompaction *apiextensionsv1.JSON `json:"autoCompaction,omitempty"`
	// Further flags for etcd, without dashes. A value is text, a number or a boolean. Names are translated between
	// etcd's versions.
	Flags map[string]apiextensionsv1.JSON `json:"flags,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecEtcd) DeepCopy() *EtcdClusterSpecEtcd {
	if in == nil {
		return nil
	}
	out := *in
	out.Quota = copyQuantity(in.Quota)
	out.AutoCompaction = in.AutoCompaction.DeepCopy()
	out.Flags = copyMap(in.Flags)
	return &out
}

// EtcdClusterSpecBackupSecretRef: The store's credentials; if omitted, the Pod's own cloud identity.
type EtcdClusterSpecBackupSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupSecretRef) DeepCopy() *EtcdClusterSpecBackupSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBackupEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the entry `current`
// names the one that encrypts.
type EtcdClusterSpecBackupEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupEncryptionSecretRef) DeepCopy() *EtcdClusterSpecBackupEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBackupEncryption: The keys with which objects are encrypted before they leave the Pod.
type EtcdClusterSpecBackupEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdClusterSpecBackupEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupEncryption) DeepCopy() *EtcdClusterSpecBackupEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdClusterSpecBackupKeep: Full snapshots that stay beyond retention. Only their own moments can be restored.
type EtcdClusterSpecBackupKeep struct {
	// The first full snapshot of each of so many days, in UTC.
	Daily *int32 `json:"daily,omitempty"`
	// Likewise for weeks, which begin on Monday.
	Weekly *int32 `json:"weekly,omitempty"`
	// Likewise for months.
	Monthly *int32 `json:"monthly,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupKeep) DeepCopy() *EtcdClusterSpecBackupKeep {
	if in == nil {
		return nil
	}
	out := *in
	out.Daily = copyPointer(in.Daily)
	out.Weekly = copyPointer(in.Weekly)
	out.Monthly = copyPointer(in.Monthly)
	return &out
}

// EtcdClusterSpecBackupMirrorSecretRef: The store's credentials; if omitted, the Pod's own cloud identity.
type EtcdClusterSpecBackupMirrorSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupMirrorSecretRef) DeepCopy() *EtcdClusterSpecBackupMirrorSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBackupMirrorEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the entry
// `current` names the one that encrypts.
type EtcdClusterSpecBackupMirrorEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupMirrorEncryptionSecretRef) DeepCopy() *EtcdClusterSpecBackupMirrorEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBackupMirrorEncryption: The keys with which objects are encrypted before they leave the Pod.
type EtcdClusterSpecBackupMirrorEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdClusterSpecBackupMirrorEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupMirrorEncryption) DeepCopy() *EtcdClusterSpecBackupMirrorEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdClusterSpecBackupMirror: A second store, which is written to apart from the first. Without its own
// encryption, it has the backup's.
type EtcdClusterSpecBackupMirror struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdClusterSpecBackupMirrorSecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdClusterSpecBackupMirrorEncryption `json:"encryption,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackupMirror) DeepCopy() *EtcdClusterSpecBackupMirror {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	return &out
}

// EtcdClusterSpecBackup: Continuous backup. Adding or removing it gives each member a new Pod.
type EtcdClusterSpecBackup struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdClusterSpecBackupSecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdClusterSpecBackupEncryption `json:"encryption,omitempty"`
	// When full snapshots are taken, as a cron line in UTC. Default: 0 * * * *.
	FullSchedule string `json:"fullSchedule,omitempty"`
	// How long a change may wait for upload. Default: 5s.
	DeltaPeriod string `json:"deltaPeriod,omitempty"`
	// How far back a restore can go. Default: 7d.
	Retention string `json:"retention,omitempty"`
	// Full snapshots that stay beyond retention. Only their own moments can be restored.
	Keep *EtcdClusterSpecBackupKeep `json:"keep,omitempty"`
	// When a real etcd is started from the backup, as a cron line in UTC, or off. Default: @daily.
	VerifySchedule *apiextensionsv1.JSON `json:"verifySchedule,omitempty"`
	// The EtcdCluster that the store belongs to, as NAMESPACE/NAME. This one takes its place there once it has
	// stopped writing, and if it is new, starts from its data.
	TakeOverFrom string `json:"takeOverFrom,omitempty"`
	// The ID of the store's newest history, in quotes, as `quorate backups list` shows it. A new cluster then does
	// not start from it, and retention removes it in time.
	AbandonHistory string `json:"abandonHistory,omitempty"`
	// A second store, which is written to apart from the first. Without its own encryption, it has the backup's.
	Mirror *EtcdClusterSpecBackupMirror `json:"mirror,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBackup) DeepCopy() *EtcdClusterSpecBackup {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	out.Keep = in.Keep.DeepCopy()
	out.VerifySchedule = in.VerifySchedule.DeepCopy()
	out.Mirror = in.Mirror.DeepCopy()
	return &out
}

// EtcdClusterSpecStandbySecretRef: The store's credentials; if omitted, the Pod's own cloud identity.
type EtcdClusterSpecStandbySecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecStandbySecretRef) DeepCopy() *EtcdClusterSpecStandbySecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecStandbyEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the entry `current`
// names the one that encrypts.
type EtcdClusterSpecStandbyEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecStandbyEncryptionSecretRef) DeepCopy() *EtcdClusterSpecStandbyEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecStandbyEncryption: The keys with which objects are encrypted before they leave the Pod.
type EtcdClusterSpecStandbyEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdClusterSpecStandbyEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecStandbyEncryption) DeepCopy() *EtcdClusterSpecStandbyEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdClusterSpecStandby: Another cluster's backup, which this one follows until it is promoted. While this one
// is the primary, the field has no effect.
type EtcdClusterSpecStandby struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdClusterSpecStandbySecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdClusterSpecStandbyEncryption `json:"encryption,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecStandby) DeepCopy() *EtcdClusterSpecStandby {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	return &out
}

// EtcdClusterSpecBootstrapEmpty: Starts empty, even if backup.url holds a backup of etcd-druid's.
type EtcdClusterSpecBootstrapEmpty struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapEmpty) DeepCopy() *EtcdClusterSpecBootstrapEmpty {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBootstrapFromBackupSecretRef: The store's credentials; if omitted, the Pod's own cloud
// identity.
type EtcdClusterSpecBootstrapFromBackupSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapFromBackupSecretRef) DeepCopy() *EtcdClusterSpecBootstrapFromBackupSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBootstrapFromBackupEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the
// entry `current` names the one that encrypts.
type EtcdClusterSpecBootstrapFromBackupEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapFromBackupEncryptionSecretRef) DeepCopy() *EtcdClusterSpecBootstrapFromBackupEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBootstrapFromBackupEncryption: The keys with which objects are encrypted before they leave the
// Pod.
type EtcdClusterSpecBootstrapFromBackupEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdClusterSpecBootstrapFromBackupEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapFromBackupEncryption) DeepCopy() *EtcdClusterSpecBootstrapFromBackupEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdClusterSpecBootstrapFromBackup: Restores Quorate's backups, etcd-druid's, or one file of `etcdctl snapshot
// save`.
type EtcdClusterSpecBootstrapFromBackup struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdClusterSpecBootstrapFromBackupSecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdClusterSpecBootstrapFromBackupEncryption `json:"encryption,omitempty"`
	// The last revision to restore; if omitted, the latest.
	ToRevision *int64 `json:"toRevision,omitempty"`
	// The last moment to restore, with a zone, such as 2026-01-31T12:00:00Z.
	ToTime string `json:"toTime,omitempty"`
	// Goes on from the restored revision, rather than far past any that clients have seen. Clients that cache, such
	// as Kubernetes, then miss changes.
	KeepRevision *bool `json:"keepRevision,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapFromBackup) DeepCopy() *EtcdClusterSpecBootstrapFromBackup {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	out.ToRevision = copyPointer(in.ToRevision)
	out.KeepRevision = copyPointer(in.KeepRevision)
	return &out
}

// EtcdClusterSpecBootstrapJoinTlsSecretRef: For https: ca.crt, and tls.crt and tls.key if the source asks for
// them.
type EtcdClusterSpecBootstrapJoinTlsSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapJoinTlsSecretRef) DeepCopy() *EtcdClusterSpecBootstrapJoinTlsSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBootstrapJoinAuthSecretRef: For a source with auth on: `password`, and `username` if not root.
type EtcdClusterSpecBootstrapJoinAuthSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapJoinAuthSecretRef) DeepCopy() *EtcdClusterSpecBootstrapJoinAuthSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecBootstrapJoin: Joins a running etcd, whose members stay until an EtcdTask retireSource. Until
// then, deleting this object or scaling it to 0 takes Quorate's members out again.
type EtcdClusterSpecBootstrapJoin struct {
	// Client URLs of the source's members, such as http://etcd-0.etcd.prod.svc:2379.
	Endpoints []string `json:"endpoints"`
	// For https: ca.crt, and tls.crt and tls.key if the source asks for them.
	TlsSecretRef *EtcdClusterSpecBootstrapJoinTlsSecretRef `json:"tlsSecretRef,omitempty"`
	// For a source with auth on: `password`, and `username` if not root.
	AuthSecretRef *EtcdClusterSpecBootstrapJoinAuthSecretRef `json:"authSecretRef,omitempty"`
	// The source is an EtcdCluster whose CAs have been copied for this one, as `quorate migrate` does.
	MovesCluster *bool `json:"movesCluster,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrapJoin) DeepCopy() *EtcdClusterSpecBootstrapJoin {
	if in == nil {
		return nil
	}
	out := *in
	out.Endpoints = copyFlat(in.Endpoints)
	out.TlsSecretRef = in.TlsSecretRef.DeepCopy()
	out.AuthSecretRef = in.AuthSecretRef.DeepCopy()
	out.MovesCluster = copyPointer(in.MovesCluster)
	return &out
}

// EtcdClusterSpecBootstrap: Where a new cluster's data comes from, if neither a retained volume nor backup.url
// has it. If omitted, it starts empty.
type EtcdClusterSpecBootstrap struct {
	// Starts empty, even if backup.url holds a backup of etcd-druid's.
	Empty *EtcdClusterSpecBootstrapEmpty `json:"empty,omitempty"`
	// Restores Quorate's backups, etcd-druid's, or one file of `etcdctl snapshot save`.
	FromBackup *EtcdClusterSpecBootstrapFromBackup `json:"fromBackup,omitempty"`
	// Joins a running etcd, whose members stay until an EtcdTask retireSource. Until then, deleting this object or
	// scaling it to 0 takes Quorate's members out again.
	Join *EtcdClusterSpecBootstrapJoin `json:"join,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecBootstrap) DeepCopy() *EtcdClusterSpecBootstrap {
	if in == nil {
		return nil
	}
	out := *in
	out.Empty = in.Empty.DeepCopy()
	out.FromBackup = in.FromBackup.DeepCopy()
	out.Join = in.Join.DeepCopy()
	return &out
}

// EtcdClusterSpecRecoveryPolicy is one of the constants below.
type EtcdClusterSpecRecoveryPolicy string

const (
	EtcdClusterSpecRecoveryPolicyAutomatic EtcdClusterSpecRecoveryPolicy = "Automatic"
	EtcdClusterSpecRecoveryPolicyManual    EtcdClusterSpecRecoveryPolicy = "Manual"
)

// EtcdClusterSpecRecovery: What happens to a broken member, and to a cluster that has lost quorum.
type EtcdClusterSpecRecovery struct {
	// Automatic: a broken member is replaced, and a quorum that can never return is recovered. Manual: each is
	// reported, and an EtcdTask replaceMember or recoverQuorum repairs it. Default: Automatic.
	Policy EtcdClusterSpecRecoveryPolicy `json:"policy,omitempty"`
	// How long a member may be without a node, or fail to serve while the others do, before it is replaced. Also how
	// long a recovery waits for a member that may hold newer data. Default: 10m.
	ReplaceAfter string `json:"replaceAfter,omitempty"`
	// How long a new or changed member may take to start before it is removed, or the change taken back. Default:
	// 5m.
	StartTimeout string `json:"startTimeout,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecRecovery) DeepCopy() *EtcdClusterSpecRecovery {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterSpecMaintenanceWindowsItemDaysItem is one of the constants below.
type EtcdClusterSpecMaintenanceWindowsItemDaysItem string

const (
	EtcdClusterSpecMaintenanceWindowsItemDaysItemSun EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Sun"
	EtcdClusterSpecMaintenanceWindowsItemDaysItemMon EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Mon"
	EtcdClusterSpecMaintenanceWindowsItemDaysItemTue EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Tue"
	EtcdClusterSpecMaintenanceWindowsItemDaysItemWed EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Wed"
	EtcdClusterSpecMaintenanceWindowsItemDaysItemThu EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Thu"
	EtcdClusterSpecMaintenanceWindowsItemDaysItemFri EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Fri"
	EtcdClusterSpecMaintenanceWindowsItemDaysItemSat EtcdClusterSpecMaintenanceWindowsItemDaysItem = "Sat"
)

type EtcdClusterSpecMaintenanceWindowsItem struct {
	// The days on which the window opens; if omitted, every day.
	Days []EtcdClusterSpecMaintenanceWindowsItemDaysItem `json:"days,omitempty"`
	// When it opens, as HH:MM in UTC.
	Start string `json:"start"`
	// How long it stays open.
	Duration string `json:"duration"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecMaintenanceWindowsItem) DeepCopy() *EtcdClusterSpecMaintenanceWindowsItem {
	if in == nil {
		return nil
	}
	out := *in
	out.Days = copyFlat(in.Days)
	return &out
}

// EtcdClusterSpecMaintenance: Routine work.
type EtcdClusterSpecMaintenance struct {
	// When defragmentation, moves to other nodes, agent upgrades and etcd's patches may begin; if empty, at any
	// time.
	Windows []EtcdClusterSpecMaintenanceWindowsItem `json:"windows,omitempty"`
	// How often the members' data is compared. Default: 1h.
	HashCheckInterval string `json:"hashCheckInterval,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpecMaintenance) DeepCopy() *EtcdClusterSpecMaintenance {
	if in == nil {
		return nil
	}
	out := *in
	out.Windows = copyEach(in.Windows)
	return &out
}

// EtcdClusterSpecDeletionPolicy is one of the constants below.
type EtcdClusterSpecDeletionPolicy string

const (
	EtcdClusterSpecDeletionPolicyRetain EtcdClusterSpecDeletionPolicy = "Retain"
	EtcdClusterSpecDeletionPolicyDelete EtcdClusterSpecDeletionPolicy = "Delete"
)

// EtcdClusterSpec: What you ask for. Quorate never writes to it.
type EtcdClusterSpec struct {
	// The number of voting members: 1, 3, 5 or 7, and at least 3 in production. 0 stops them and keeps their data.
	// Default: 3.
	Replicas *int32 `json:"replicas,omitempty"`
	// The release of etcd, such as 3.6.18; or a minor version in quotes, such as "3.6", to follow the chart's newest
	// patch of it. If omitted, the release at creation is kept in status and never moves.
	Version string `json:"version,omitempty"`
	// While true, Quorate only brings back members' Pods and renews their certificates, and status stays live.
	Paused *bool `json:"paused,omitempty"`
	// Where the members run: one kind of host.
	Hosts *EtcdClusterSpecHosts `json:"hosts,omitempty"`
	// TLS for clients and for peers, each with its own CA.
	Tls *EtcdClusterSpecTls `json:"tls,omitempty"`
	// The Service NAME-client.
	ClientService *EtcdClusterSpecClientService `json:"clientService,omitempty"`
	// etcd's users and roles.
	Auth *EtcdClusterSpecAuth `json:"auth,omitempty"`
	// If given, a NetworkPolicy shields the members' Pods.
	NetworkPolicy *EtcdClusterSpecNetworkPolicy `json:"networkPolicy,omitempty"`
	// etcd's own settings. A change restarts the members, one at a time.
	Etcd *EtcdClusterSpecEtcd `json:"etcd,omitempty"`
	// Continuous backup. Adding or removing it gives each member a new Pod.
	Backup *EtcdClusterSpecBackup `json:"backup,omitempty"`
	// Another cluster's backup, which this one follows until it is promoted. While this one is the primary, the
	// field has no effect.
	Standby *EtcdClusterSpecStandby `json:"standby,omitempty"`
	// Where a new cluster's data comes from, if neither a retained volume nor backup.url has it. If omitted, it
	// starts empty.
	Bootstrap *EtcdClusterSpecBootstrap `json:"bootstrap,omitempty"`
	// What happens to a broken member, and to a cluster that has lost quorum.
	Recovery *EtcdClusterSpecRecovery `json:"recovery,omitempty"`
	// Routine work.
	Maintenance *EtcdClusterSpecMaintenance `json:"maintenance,omitempty"`
	// What happens to the volumes and CAs when this object is deleted. After Retain, applying it again brings the
	// data back. Default: Retain.
	DeletionPolicy EtcdClusterSpecDeletionPolicy `json:"deletionPolicy,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterSpec) DeepCopy() *EtcdClusterSpec {
	if in == nil {
		return nil
	}
	out := *in
	out.Replicas = copyPointer(in.Replicas)
	out.Paused = copyPointer(in.Paused)
	out.Hosts = in.Hosts.DeepCopy()
	out.Tls = in.Tls.DeepCopy()
	out.ClientService = in.ClientService.DeepCopy()
	out.Auth = in.Auth.DeepCopy()
	out.NetworkPolicy = in.NetworkPolicy.DeepCopy()
	out.Etcd = in.Etcd.DeepCopy()
	out.Backup = in.Backup.DeepCopy()
	out.Standby = in.Standby.DeepCopy()
	out.Bootstrap = in.Bootstrap.DeepCopy()
	out.Recovery = in.Recovery.DeepCopy()
	out.Maintenance = in.Maintenance.DeepCopy()
	return &out
}

type EtcdClusterStatusMemberRefsItem struct {
	// The name of an EtcdMember.
	Name string `json:"name,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusMemberRefsItem) DeepCopy() *EtcdClusterStatusMemberRefsItem {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterStatusBackupLastFull: The last full snapshot.
type EtcdClusterStatusBackupLastFull struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupLastFull) DeepCopy() *EtcdClusterStatusBackupLastFull {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupLastDelta: The end of the last delta.
type EtcdClusterStatusBackupLastDelta struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupLastDelta) DeepCopy() *EtcdClusterStatusBackupLastDelta {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupRestorableFrom: The oldest moment.
type EtcdClusterStatusBackupRestorableFrom struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupRestorableFrom) DeepCopy() *EtcdClusterStatusBackupRestorableFrom {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupRestorableTo: The last change that is stored.
type EtcdClusterStatusBackupRestorableTo struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupRestorableTo) DeepCopy() *EtcdClusterStatusBackupRestorableTo {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupRestorable: What a restore can reach.
type EtcdClusterStatusBackupRestorable struct {
	// The oldest moment.
	From *EtcdClusterStatusBackupRestorableFrom `json:"from,omitempty"`
	// The last change that is stored.
	To *EtcdClusterStatusBackupRestorableTo `json:"to,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupRestorable) DeepCopy() *EtcdClusterStatusBackupRestorable {
	if in == nil {
		return nil
	}
	out := *in
	out.From = in.From.DeepCopy()
	out.To = in.To.DeepCopy()
	return &out
}

// EtcdClusterStatusBackupEarlierEpochsItemFrom: Its oldest moment that can be restored.
type EtcdClusterStatusBackupEarlierEpochsItemFrom struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupEarlierEpochsItemFrom) DeepCopy() *EtcdClusterStatusBackupEarlierEpochsItemFrom {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupEarlierEpochsItemTo: Its last change that is stored.
type EtcdClusterStatusBackupEarlierEpochsItemTo struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupEarlierEpochsItemTo) DeepCopy() *EtcdClusterStatusBackupEarlierEpochsItemTo {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

type EtcdClusterStatusBackupEarlierEpochsItem struct {
	// The epoch.
	Epoch *int64 `json:"epoch,omitempty"`
	// Its oldest moment that can be restored.
	From *EtcdClusterStatusBackupEarlierEpochsItemFrom `json:"from,omitempty"`
	// Its last change that is stored.
	To *EtcdClusterStatusBackupEarlierEpochsItemTo `json:"to,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupEarlierEpochsItem) DeepCopy() *EtcdClusterStatusBackupEarlierEpochsItem {
	if in == nil {
		return nil
	}
	out := *in
	out.Epoch = copyPointer(in.Epoch)
	out.From = in.From.DeepCopy()
	out.To = in.To.DeepCopy()
	return &out
}

// EtcdClusterStatusBackupLastVerified: The last time that a real etcd started from the backup.
type EtcdClusterStatusBackupLastVerified struct {
	// The revision that was restored.
	Revision *int64 `json:"revision,omitempty"`
	// When the verification ended.
	Time string `json:"time,omitempty"`
	// From its start until etcd served.
	Took string `json:"took,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupLastVerified) DeepCopy() *EtcdClusterStatusBackupLastVerified {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupMirrorRestorableFrom: The oldest moment.
type EtcdClusterStatusBackupMirrorRestorableFrom struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupMirrorRestorableFrom) DeepCopy() *EtcdClusterStatusBackupMirrorRestorableFrom {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupMirrorRestorableTo: The last change that is stored.
type EtcdClusterStatusBackupMirrorRestorableTo struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupMirrorRestorableTo) DeepCopy() *EtcdClusterStatusBackupMirrorRestorableTo {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusBackupMirrorRestorable: What a restore can reach there.
type EtcdClusterStatusBackupMirrorRestorable struct {
	// The oldest moment.
	From *EtcdClusterStatusBackupMirrorRestorableFrom `json:"from,omitempty"`
	// The last change that is stored.
	To *EtcdClusterStatusBackupMirrorRestorableTo `json:"to,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupMirrorRestorable) DeepCopy() *EtcdClusterStatusBackupMirrorRestorable {
	if in == nil {
		return nil
	}
	out := *in
	out.From = in.From.DeepCopy()
	out.To = in.To.DeepCopy()
	return &out
}

// EtcdClusterStatusBackupMirror: What the second store holds.
type EtcdClusterStatusBackupMirror struct {
	// The store that this tells of.
	URL string `json:"url,omitempty"`
	// What a restore can reach there.
	Restorable *EtcdClusterStatusBackupMirrorRestorable `json:"restorable,omitempty"`
	// How many of the cluster's revisions it lacked.
	LagRevisions *int64 `json:"lagRevisions,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackupMirror) DeepCopy() *EtcdClusterStatusBackupMirror {
	if in == nil {
		return nil
	}
	out := *in
	out.Restorable = in.Restorable.DeepCopy()
	out.LagRevisions = copyPointer(in.LagRevisions)
	return &out
}

// EtcdClusterStatusBackup: What the backup holds.
type EtcdClusterStatusBackup struct {
	// The store that this tells of.
	URL string `json:"url,omitempty"`
	// The epoch that this tells of.
	Epoch *int64 `json:"epoch,omitempty"`
	// The last full snapshot.
	LastFull *EtcdClusterStatusBackupLastFull `json:"lastFull,omitempty"`
	// The end of the last delta.
	LastDelta *EtcdClusterStatusBackupLastDelta `json:"lastDelta,omitempty"`
	// What a restore can reach.
	Restorable *EtcdClusterStatusBackupRestorable `json:"restorable,omitempty"`
	// What it can reach of up to ten earlier epochs, oldest first.
	EarlierEpochs []EtcdClusterStatusBackupEarlierEpochsItem `json:"earlierEpochs,omitempty"`
	// What is worth knowing, such as a gap in the window.
	Warning string `json:"warning,omitempty"`
	// When the fields above were last written: at most every five minutes.
	UpdatedAt string `json:"updatedAt,omitempty"`
	// The last time that a real etcd started from the backup.
	LastVerified *EtcdClusterStatusBackupLastVerified `json:"lastVerified,omitempty"`
	// Why the last verification failed, if it did.
	VerificationFailure string `json:"verificationFailure,omitempty"`
	// What the second store holds.
	Mirror *EtcdClusterStatusBackupMirror `json:"mirror,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusBackup) DeepCopy() *EtcdClusterStatusBackup {
	if in == nil {
		return nil
	}
	out := *in
	out.Epoch = copyPointer(in.Epoch)
	out.LastFull = in.LastFull.DeepCopy()
	out.LastDelta = in.LastDelta.DeepCopy()
	out.Restorable = in.Restorable.DeepCopy()
	out.EarlierEpochs = copyEach(in.EarlierEpochs)
	out.LastVerified = in.LastVerified.DeepCopy()
	out.Mirror = in.Mirror.DeepCopy()
	return &out
}

// EtcdClusterStatusStandby: Present while the cluster is a standby: how far it has followed.
type EtcdClusterStatusStandby struct {
	// The EtcdCluster that is followed, as NAMESPACE/NAME at its own site.
	Source string `json:"source,omitempty"`
	// The source's last revision that the standby has.
	Revision *int64 `json:"revision,omitempty"`
	// The standby has every write up to then, by the source's clock.
	Time string `json:"time,omitempty"`
	// How many later revisions the source has told of.
	LagRevisions int64 `json:"lagRevisions"`
	// How long ago that time was.
	LagSeconds int64 `json:"lagSeconds"`
	// When these were last written: at most twice a minute.
	UpdatedAt string `json:"updatedAt,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusStandby) DeepCopy() *EtcdClusterStatusStandby {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusLastOperationType is one of the constants below.
type EtcdClusterStatusLastOperationType string

const (
	EtcdClusterStatusLastOperationTypeCreate    EtcdClusterStatusLastOperationType = "Create"
	EtcdClusterStatusLastOperationTypeReconcile EtcdClusterStatusLastOperationType = "Reconcile"
	EtcdClusterStatusLastOperationTypeScale     EtcdClusterStatusLastOperationType = "Scale"
	EtcdClusterStatusLastOperationTypeUpdate    EtcdClusterStatusLastOperationType = "Update"
	EtcdClusterStatusLastOperationTypeRepair    EtcdClusterStatusLastOperationType = "Repair"
	EtcdClusterStatusLastOperationTypeMaintain  EtcdClusterStatusLastOperationType = "Maintain"
	EtcdClusterStatusLastOperationTypeHibernate EtcdClusterStatusLastOperationType = "Hibernate"
	EtcdClusterStatusLastOperationTypeDelete    EtcdClusterStatusLastOperationType = "Delete"
	EtcdClusterStatusLastOperationTypeRestore   EtcdClusterStatusLastOperationType = "Restore"
	EtcdClusterStatusLastOperationTypeRecover   EtcdClusterStatusLastOperationType = "Recover"
)

// EtcdClusterStatusLastOperationState is one of the constants below.
type EtcdClusterStatusLastOperationState string

const (
	EtcdClusterStatusLastOperationStateProcessing EtcdClusterStatusLastOperationState = "Processing"
	EtcdClusterStatusLastOperationStateSucceeded  EtcdClusterStatusLastOperationState = "Succeeded"
	EtcdClusterStatusLastOperationStateError      EtcdClusterStatusLastOperationState = "Error"
)

// EtcdClusterStatusLastOperation: What Quorate is doing, or did last.
type EtcdClusterStatusLastOperation struct {
	// The kind of work.
	Type EtcdClusterStatusLastOperationType `json:"type,omitempty"`
	// How it stands.
	State EtcdClusterStatusLastOperationState `json:"state,omitempty"`
	// The step or the wait.
	Description string `json:"description,omitempty"`
	// Marks the operator's log lines for this work.
	RunID string `json:"runID,omitempty"`
	// When any of this last changed.
	LastUpdateTime string `json:"lastUpdateTime,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusLastOperation) DeepCopy() *EtcdClusterStatusLastOperation {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

type EtcdClusterStatusLastErrorsItem struct {
	// A stable name for the kind of error.
	Code string `json:"code,omitempty"`
	// What was tried, and the cause.
	Description string `json:"description,omitempty"`
	// When it was first seen.
	ObservedAt string `json:"observedAt,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusLastErrorsItem) DeepCopy() *EtcdClusterStatusLastErrorsItem {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterStatusRestorationKind is one of the constants below.
type EtcdClusterStatusRestorationKind string

const (
	EtcdClusterStatusRestorationKindBootstrap EtcdClusterStatusRestorationKind = "Bootstrap"
	EtcdClusterStatusRestorationKindRestore   EtcdClusterStatusRestorationKind = "Restore"
	EtcdClusterStatusRestorationKindRecovery  EtcdClusterStatusRestorationKind = "Recovery"
	EtcdClusterStatusRestorationKindPromotion EtcdClusterStatusRestorationKind = "Promotion"
)

// EtcdClusterStatusRestorationState is one of the constants below.
type EtcdClusterStatusRestorationState string

const (
	EtcdClusterStatusRestorationStateSaving         EtcdClusterStatusRestorationState = "Saving"
	EtcdClusterStatusRestorationStatePreparing      EtcdClusterStatusRestorationState = "Preparing"
	EtcdClusterStatusRestorationStateStoppingWrites EtcdClusterStatusRestorationState = "StoppingWrites"
	EtcdClusterStatusRestorationStateFencing        EtcdClusterStatusRestorationState = "Fencing"
	EtcdClusterStatusRestorationStateSwitching      EtcdClusterStatusRestorationState = "Switching"
	EtcdClusterStatusRestorationStateSucceeded      EtcdClusterStatusRestorationState = "Succeeded"
	EtcdClusterStatusRestorationStateFailed         EtcdClusterStatusRestorationState = "Failed"
)

// EtcdClusterStatusRestorationLastWrite: The last write of the epoch that a restore ends, once that is stored.
type EtcdClusterStatusRestorationLastWrite struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusRestorationLastWrite) DeepCopy() *EtcdClusterStatusRestorationLastWrite {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdClusterStatusRestoration: The last restore, recovery, promotion or bootstrap from a backup.
type EtcdClusterStatusRestoration struct {
	// Why it was begun.
	Kind EtcdClusterStatusRestorationKind `json:"kind,omitempty"`
	// How it stands. Before Switching, it can fail and leave what was there.
	State EtcdClusterStatusRestorationState `json:"state,omitempty"`
	// Marks its work on the members. For a task, that task's UID.
	Request string `json:"request,omitempty"`
	// The EtcdTask that asked for it, if one did.
	Task string `json:"task,omitempty"`
	// The generation when it began.
	Generation *int64 `json:"generation,omitempty"`
	// When it entered this state.
	Since string `json:"since,omitempty"`
	// The new epoch's first member.
	Member string `json:"member,omitempty"`
	// The volume on which that member's data was prepared.
	VolumeID string `json:"volumeID,omitempty"`
	// The revision of the source that was reached.
	Revision *int64 `json:"revision,omitempty"`
	// The revision of the snapshot that was taken first.
	SavedRevision *int64 `json:"savedRevision,omitempty"`
	// The last write of the epoch that a restore ends, once that is stored.
	LastWrite *EtcdClusterStatusRestorationLastWrite `json:"lastWrite,omitempty"`
	// It reads bootstrap.fromBackup, and not backup.url.
	FollowsBootstrap *bool `json:"followsBootstrap,omitempty"`
	// A promotion that does not ask the source.
	Forced *bool `json:"forced,omitempty"`
	// Why it failed, as one stable word.
	Code string `json:"code,omitempty"`
	// What was taken and what may have been lost, or why it failed.
	Message string `json:"message,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusRestoration) DeepCopy() *EtcdClusterStatusRestoration {
	if in == nil {
		return nil
	}
	out := *in
	out.Generation = copyPointer(in.Generation)
	out.Revision = copyPointer(in.Revision)
	out.SavedRevision = copyPointer(in.SavedRevision)
	out.LastWrite = in.LastWrite.DeepCopy()
	out.FollowsBootstrap = copyPointer(in.FollowsBootstrap)
	out.Forced = copyPointer(in.Forced)
	return &out
}

// EtcdClusterStatusMigrationState is one of the constants below.
type EtcdClusterStatusMigrationState string

const (
	EtcdClusterStatusMigrationStateJoined   EtcdClusterStatusMigrationState = "Joined"
	EtcdClusterStatusMigrationStateRetiring EtcdClusterStatusMigrationState = "Retiring"
	EtcdClusterStatusMigrationStateLeft     EtcdClusterStatusMigrationState = "Left"
)

// EtcdClusterStatusMigration: Present while the members share etcd's membership with a source.
type EtcdClusterStatusMigration struct {
	// Joined: it can be reversed. Retiring: the source's members are being removed. Left: it has been reversed.
	State EtcdClusterStatusMigrationState `json:"state,omitempty"`
	// When that began.
	Since string `json:"since,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatusMigration) DeepCopy() *EtcdClusterStatusMigration {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdClusterStatus: What Quorate has seen and decided.
type EtcdClusterStatus struct {
	// The generation that this status describes.
	ObservedGeneration *int64 `json:"observedGeneration,omitempty"`
	// Ready, QuorumReached, Writable, AllMembersAlive, FaultTolerant, DataVolumesReady, CertificatesValid,
	// Progressing and Degraded; with a backup, also FullSnapshotBackupReady and DeltaSnapshotBackupReady; with a
	// mirror, also MirrorBackupReady; as a standby, also StandbyReady; with a KubeadmControlPlane, also
	// ControlPlaneUpToDate. While it is not Ready, also Reconciling or Stalled.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// The cluster's EtcdMembers.
	MemberRefs []EtcdClusterStatusMemberRefsItem `json:"memberRefs,omitempty"`
	// The number of voting members, as etcd last told it; 0 while hibernated.
	Voters int32 `json:"voters"`
	// The member that leads.
	Leader string `json:"leader,omitempty"`
	// The voters' client URLs.
	Endpoints []string `json:"endpoints,omitempty"`
	// The client Service's URL.
	ServiceURL string `json:"serviceURL,omitempty"`
	// Selects the members' Pods.
	Selector string `json:"selector,omitempty"`
	// What the backup holds.
	Backup *EtcdClusterStatusBackup `json:"backup,omitempty"`
	// Present while the cluster is a standby: how far it has followed.
	Standby *EtcdClusterStatusStandby `json:"standby,omitempty"`
	// What is worth knowing and stops nothing.
	Warnings []string `json:"warnings,omitempty"`
	// What Quorate is doing, or did last.
	LastOperation *EtcdClusterStatusLastOperation `json:"lastOperation,omitempty"`
	// Up to ten errors since the cluster was last in order.
	LastErrors []EtcdClusterStatusLastErrorsItem `json:"lastErrors,omitempty"`
	// Counts the cluster's histories; a bootstrap, a restore and a recovery each begin one.
	Epoch *int64 `json:"epoch,omitempty"`
	// The first members have been chosen, and never will be again.
	Bootstrapped *bool `json:"bootstrapped,omitempty"`
	// etcd's ID for the cluster.
	ClusterID string `json:"clusterID,omitempty"`
	// The last generation that was fully applied.
	AppliedGeneration *int64 `json:"appliedGeneration,omitempty"`
	// The release of etcd that the cluster runs; during a change, the one it leaves.
	Version string `json:"version,omitempty"`
	// The image of the members' agent, which follows the operator's.
	AgentImage string `json:"agentImage,omitempty"`
	// The scheme that stays served until a task finishClientTLS.
	ClientsUseTLS *bool `json:"clientsUseTLS,omitempty"`
	// The last restore, recovery, promotion or bootstrap from a backup.
	Restoration *EtcdClusterStatusRestoration `json:"restoration,omitempty"`
	// Present while the members share etcd's membership with a source.
	Migration *EtcdClusterStatusMigration `json:"migration,omitempty"`
	// Quorate's own notes. Any release may change them, so no program should read them.
	Internal *apiextensionsv1.JSON `json:"internal,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdClusterStatus) DeepCopy() *EtcdClusterStatus {
	if in == nil {
		return nil
	}
	out := *in
	out.ObservedGeneration = copyPointer(in.ObservedGeneration)
	out.Conditions = copyEach(in.Conditions)
	out.MemberRefs = copyEach(in.MemberRefs)
	out.Endpoints = copyFlat(in.Endpoints)
	out.Backup = in.Backup.DeepCopy()
	out.Standby = in.Standby.DeepCopy()
	out.Warnings = copyFlat(in.Warnings)
	out.LastOperation = in.LastOperation.DeepCopy()
	out.LastErrors = copyEach(in.LastErrors)
	out.Epoch = copyPointer(in.Epoch)
	out.Bootstrapped = copyPointer(in.Bootstrapped)
	out.AppliedGeneration = copyPointer(in.AppliedGeneration)
	out.ClientsUseTLS = copyPointer(in.ClientsUseTLS)
	out.Restoration = in.Restoration.DeepCopy()
	out.Migration = in.Migration.DeepCopy()
	out.Internal = in.Internal.DeepCopy()
	return &out
}

// EtcdMemberSpecStorage: What its claim was first made with.
type EtcdMemberSpecStorage struct {
	// The size of each member's volume; three times the quota leaves room for logs and defragmentation. A larger
	// size expands the volumes where their class allows it. Otherwise members are replaced, one at a time.
	Size *resource.Quantity `json:"size,omitempty"`
	// The storage class; if omitted, the default class. A new class replaces the members, one at a time.
	ClassName string `json:"className,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpecStorage) DeepCopy() *EtcdMemberSpecStorage {
	if in == nil {
		return nil
	}
	out := *in
	out.Size = copyQuantity(in.Size)
	return &out
}

// EtcdMemberSpecNode: Where its static pod is, if it is one.
type EtcdMemberSpecNode struct {
	// The node; absent for a first member on a temporary machine.
	Name string `json:"name,omitempty"`
	// The node's Cluster API Machine, as namespace/name.
	Machine string `json:"machine,omitempty"`
	// Whether its static pod has the name, labels and annotation that kubeadm reads.
	Kubeadm *bool `json:"kubeadm,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpecNode) DeepCopy() *EtcdMemberSpecNode {
	if in == nil {
		return nil
	}
	out := *in
	out.Kubeadm = copyPointer(in.Kubeadm)
	return &out
}

// EtcdMemberSpecMachine: Set if it is a Cluster API Machine, which has its name.
type EtcdMemberSpecMachine struct {
	// Where the Machine is.
	FailureDomain string `json:"failureDomain,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpecMachine) DeepCopy() *EtcdMemberSpecMachine {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdMemberSpecAvoid: Where its first Pod should not go.
type EtcdMemberSpecAvoid struct {
	// Nodes that have other members.
	Nodes []string `json:"nodes,omitempty"`
	// Zones that have other members.
	Zones []string `json:"zones,omitempty"`
	// It is made only to be elsewhere, so it waits rather than goes there.
	Required *bool `json:"required,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpecAvoid) DeepCopy() *EtcdMemberSpecAvoid {
	if in == nil {
		return nil
	}
	out := *in
	out.Nodes = copyFlat(in.Nodes)
	out.Zones = copyFlat(in.Zones)
	out.Required = copyPointer(in.Required)
	return &out
}

// EtcdMemberSpecSettings: What it is to run with.
type EtcdMemberSpecSettings struct {
	// The release of etcd.
	Version string `json:"version,omitempty"`
	// etcd's image, where the cluster overrides it.
	Image string `json:"image,omitempty"`
	// The image that the agent is copied from.
	AgentImage string `json:"agentImage,omitempty"`
	// The etcd container's requests and limits.
	Resources *apiextensionsv1.JSON `json:"resources,omitempty"`
	// What is merged over the Pod.
	Template *apiextensionsv1.JSON `json:"template,omitempty"`
	// Whether it has the backup container.
	Captures *bool `json:"captures,omitempty"`
	// The claims of pvc:// stores that it mounts.
	StoreClaims []string `json:"storeClaims,omitempty"`
	// What its Machine is made from.
	Machine *apiextensionsv1.JSON `json:"machine,omitempty"`
	// etcd's flags, other than those for identity and TLS.
	Flags map[string]string `json:"flags,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpecSettings) DeepCopy() *EtcdMemberSpecSettings {
	if in == nil {
		return nil
	}
	out := *in
	out.Resources = in.Resources.DeepCopy()
	out.Template = in.Template.DeepCopy()
	out.Captures = copyPointer(in.Captures)
	out.StoreClaims = copyFlat(in.StoreClaims)
	out.Machine = in.Machine.DeepCopy()
	out.Flags = copyFlatMap(in.Flags)
	return &out
}

// EtcdMemberSpecRetirementReason is one of the constants below.
type EtcdMemberSpecRetirementReason string

const (
	EtcdMemberSpecRetirementReasonScaledDown     EtcdMemberSpecRetirementReason = "ScaledDown"
	EtcdMemberSpecRetirementReasonRequested      EtcdMemberSpecRetirementReason = "Requested"
	EtcdMemberSpecRetirementReasonStorageChanged EtcdMemberSpecRetirementReason = "StorageChanged"
	EtcdMemberSpecRetirementReasonDataLost       EtcdMemberSpecRetirementReason = "DataLost"
	EtcdMemberSpecRetirementReasonCorrupt        EtcdMemberSpecRetirementReason = "Corrupt"
	EtcdMemberSpecRetirementReasonFailed         EtcdMemberSpecRetirementReason = "Failed"
	EtcdMemberSpecRetirementReasonNeverJoined    EtcdMemberSpecRetirementReason = "NeverJoined"
	EtcdMemberSpecRetirementReasonRemoved        EtcdMemberSpecRetirementReason = "Removed"
	EtcdMemberSpecRetirementReasonSuperseded     EtcdMemberSpecRetirementReason = "Superseded"
	EtcdMemberSpecRetirementReasonGivenUp        EtcdMemberSpecRetirementReason = "GivenUp"
	EtcdMemberSpecRetirementReasonNodeLeft       EtcdMemberSpecRetirementReason = "NodeLeft"
	EtcdMemberSpecRetirementReasonOutdated       EtcdMemberSpecRetirementReason = "Outdated"
)

// EtcdMemberSpecRetirement: Set once it is to leave the cluster.
type EtcdMemberSpecRetirement struct {
	// Why, as one stable word.
	Reason EtcdMemberSpecRetirementReason `json:"reason,omitempty"`
	// Why, for people.
	Message string `json:"message,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpecRetirement) DeepCopy() *EtcdMemberSpecRetirement {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdMemberSpec: What Quorate intends for the member.
type EtcdMemberSpec struct {
	// The EtcdCluster that it belongs to.
	Cluster string `json:"cluster"`
	// The number in its name.
	Ordinal int32 `json:"ordinal"`
	// The history of the cluster that it belongs to.
	Epoch *int64 `json:"epoch,omitempty"`
	// Its name in etcd.
	EtcdName string `json:"etcdName,omitempty"`
	// The host name in its URLs.
	Address string `json:"address,omitempty"`
	// What etcd may still know it by, after its node has moved.
	FormerAddress string `json:"formerAddress,omitempty"`
	// The port for clients.
	ClientPort *int32 `json:"clientPort,omitempty"`
	// The port for peers.
	PeerPort *int32 `json:"peerPort,omitempty"`
	// Whether its peer URL is to be https.
	PeerTLS *bool `json:"peerTLS,omitempty"`
	// Its PersistentVolumeClaim.
	Claim string `json:"claim,omitempty"`
	// Where etcd's data is on the volume.
	DataDirectory string `json:"dataDirectory,omitempty"`
	// What its claim was first made with.
	Storage *EtcdMemberSpecStorage `json:"storage,omitempty"`
	// Where its static pod is, if it is one.
	Node *EtcdMemberSpecNode `json:"node,omitempty"`
	// Set if it is a Cluster API Machine, which has its name.
	Machine *EtcdMemberSpecMachine `json:"machine,omitempty"`
	// Where its first Pod should not go.
	Avoid *EtcdMemberSpecAvoid `json:"avoid,omitempty"`
	// Whether it starts with the cluster, rather than joins as a learner.
	Founder *bool `json:"founder,omitempty"`
	// Whether it began its epoch alone, from restored or recovered data.
	Seeded *bool `json:"seeded,omitempty"`
	// Makes the cluster's ID unique. It is not a secret.
	ClusterToken string `json:"clusterToken,omitempty"`
	// For a founder: all the founders and their peer URLs.
	InitialCluster string `json:"initialCluster,omitempty"`
	// The one volume on which it may begin its data. Set once in an epoch.
	VolumeID string `json:"volumeID,omitempty"`
	// What it is to run with.
	Settings *EtcdMemberSpecSettings `json:"settings,omitempty"`
	// The UID of the last task that restarted it.
	RestartRequest string `json:"restartRequest,omitempty"`
	// When it was last given something to start with.
	ChangedAt string `json:"changedAt,omitempty"`
	// It was broken before that, so the change is not blamed.
	ChangedWhileDown *bool `json:"changedWhileDown,omitempty"`
	// Set once it is to leave the cluster.
	Retirement *EtcdMemberSpecRetirement `json:"retirement,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberSpec) DeepCopy() *EtcdMemberSpec {
	if in == nil {
		return nil
	}
	out := *in
	out.Epoch = copyPointer(in.Epoch)
	out.ClientPort = copyPointer(in.ClientPort)
	out.PeerPort = copyPointer(in.PeerPort)
	out.PeerTLS = copyPointer(in.PeerTLS)
	out.Storage = in.Storage.DeepCopy()
	out.Node = in.Node.DeepCopy()
	out.Machine = in.Machine.DeepCopy()
	out.Avoid = in.Avoid.DeepCopy()
	out.Founder = copyPointer(in.Founder)
	out.Seeded = copyPointer(in.Seeded)
	out.Settings = in.Settings.DeepCopy()
	out.ChangedWhileDown = copyPointer(in.ChangedWhileDown)
	out.Retirement = in.Retirement.DeepCopy()
	return &out
}

// EtcdMemberStatusRole is one of the constants below.
type EtcdMemberStatusRole string

const (
	EtcdMemberStatusRoleUnknown  EtcdMemberStatusRole = "Unknown"
	EtcdMemberStatusRoleNone     EtcdMemberStatusRole = "None"
	EtcdMemberStatusRoleLearner  EtcdMemberStatusRole = "Learner"
	EtcdMemberStatusRoleFollower EtcdMemberStatusRole = "Follower"
	EtcdMemberStatusRoleLeader   EtcdMemberStatusRole = "Leader"
)

// EtcdMemberStatusState is one of the constants below.
type EtcdMemberStatusState string

const (
	EtcdMemberStatusStateUnknown          EtcdMemberStatusState = "Unknown"
	EtcdMemberStatusStateProvisioning     EtcdMemberStatusState = "Provisioning"
	EtcdMemberStatusStateStarting         EtcdMemberStatusState = "Starting"
	EtcdMemberStatusStateLearning         EtcdMemberStatusState = "Learning"
	EtcdMemberStatusStateServing          EtcdMemberStatusState = "Serving"
	EtcdMemberStatusStateWaitingForQuorum EtcdMemberStatusState = "WaitingForQuorum"
	EtcdMemberStatusStateUnresponsive     EtcdMemberStatusState = "Unresponsive"
	EtcdMemberStatusStateCrashing         EtcdMemberStatusState = "Crashing"
	EtcdMemberStatusStateDataLost         EtcdMemberStatusState = "DataLost"
	EtcdMemberStatusStateLeaving          EtcdMemberStatusState = "Leaving"
	EtcdMemberStatusStateHibernated       EtcdMemberStatusState = "Hibernated"
)

// EtcdMemberStatusTransitionsItemState is one of the constants below.
type EtcdMemberStatusTransitionsItemState string

const (
	EtcdMemberStatusTransitionsItemStateUnknown          EtcdMemberStatusTransitionsItemState = "Unknown"
	EtcdMemberStatusTransitionsItemStateProvisioning     EtcdMemberStatusTransitionsItemState = "Provisioning"
	EtcdMemberStatusTransitionsItemStateStarting         EtcdMemberStatusTransitionsItemState = "Starting"
	EtcdMemberStatusTransitionsItemStateLearning         EtcdMemberStatusTransitionsItemState = "Learning"
	EtcdMemberStatusTransitionsItemStateServing          EtcdMemberStatusTransitionsItemState = "Serving"
	EtcdMemberStatusTransitionsItemStateWaitingForQuorum EtcdMemberStatusTransitionsItemState = "WaitingForQuorum"
	EtcdMemberStatusTransitionsItemStateUnresponsive     EtcdMemberStatusTransitionsItemState = "Unresponsive"
	EtcdMemberStatusTransitionsItemStateCrashing         EtcdMemberStatusTransitionsItemState = "Crashing"
	EtcdMemberStatusTransitionsItemStateDataLost         EtcdMemberStatusTransitionsItemState = "DataLost"
	EtcdMemberStatusTransitionsItemStateLeaving          EtcdMemberStatusTransitionsItemState = "Leaving"
	EtcdMemberStatusTransitionsItemStateHibernated       EtcdMemberStatusTransitionsItemState = "Hibernated"
)

type EtcdMemberStatusTransitionsItem struct {
	// The state that it entered.
	State EtcdMemberStatusTransitionsItemState `json:"state,omitempty"`
	// Why.
	Message string `json:"message,omitempty"`
	// When.
	At string `json:"at,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberStatusTransitionsItem) DeepCopy() *EtcdMemberStatusTransitionsItem {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdMemberStatusLastRestore: The revision that was restored onto it, and when.
type EtcdMemberStatusLastRestore struct {
	// etcd's revision.
	Revision *int64 `json:"revision,omitempty"`
	// When.
	Time string `json:"time,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberStatusLastRestore) DeepCopy() *EtcdMemberStatusLastRestore {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	return &out
}

// EtcdMemberStatus: What Quorate has seen of it.
type EtcdMemberStatus struct {
	// etcd's ID for the member.
	ID string `json:"id,omitempty"`
	// etcd's ID for its cluster.
	ClusterID string `json:"clusterID,omitempty"`
	// Its place in etcd's membership; Unknown while there is no quorum to ask.
	Role EtcdMemberStatusRole `json:"role,omitempty"`
	// What it is doing.
	State EtcdMemberStatusState `json:"state,omitempty"`
	// Why it is not serving.
	Message string `json:"message,omitempty"`
	// Its last ten states, oldest first.
	Transitions []EtcdMemberStatusTransitionsItem `json:"transitions,omitempty"`
	// The node or Machine that it runs on, or last ran on.
	Host string `json:"host,omitempty"`
	// The release of etcd that it runs.
	Version string `json:"version,omitempty"`
	// Its database's size in bytes, to within a tenth or 1Mi.
	DbSize *int64 `json:"dbSize,omitempty"`
	// The part of that which defragmentation would keep.
	DbSizeInUse *int64 `json:"dbSizeInUse,omitempty"`
	// Roughly by how many bytes an hour that part has grown, over the last hour.
	Growth *int64 `json:"growth,omitempty"`
	// Roughly within how long 99 in 100 syncs of its log have ended.
	SyncLatency string `json:"syncLatency,omitempty"`
	// How many entries of the log it has yet to apply, rounded down to a power of ten; absent under 1,000.
	Lag *int64 `json:"lag,omitempty"`
	// How often its container has started etcd.
	EtcdStarts *int32 `json:"etcdStarts,omitempty"`
	// When it was last defragmented.
	LastDefragmentation string `json:"lastDefragmentation,omitempty"`
	// The revision that was restored onto it, and when.
	LastRestore *EtcdMemberStatusLastRestore `json:"lastRestore,omitempty"`
	// On a Machine: since when its agent has not answered.
	SilentSince string `json:"silentSince,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdMemberStatus) DeepCopy() *EtcdMemberStatus {
	if in == nil {
		return nil
	}
	out := *in
	out.Transitions = copyEach(in.Transitions)
	out.DbSize = copyPointer(in.DbSize)
	out.DbSizeInUse = copyPointer(in.DbSizeInUse)
	out.Growth = copyPointer(in.Growth)
	out.Lag = copyPointer(in.Lag)
	out.EtcdStarts = copyPointer(in.EtcdStarts)
	out.LastRestore = in.LastRestore.DeepCopy()
	return &out
}

// EtcdTaskSpecReplaceMember: Replaces a member by a new one on a new volume. If the old one is healthy, the new
// one votes first.
type EtcdTaskSpecReplaceMember struct {
	// The name of the EtcdMember.
	Member string `json:"member"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecReplaceMember) DeepCopy() *EtcdTaskSpecReplaceMember {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRestart: Restarts etcd, without a new Pod.
type EtcdTaskSpecRestart struct {
	// The name of one EtcdMember; if omitted, each in turn, the leader last.
	Member string `json:"member,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestart) DeepCopy() *EtcdTaskSpecRestart {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecDefragment: Defragments now, whatever the waste and the maintenance windows.
type EtcdTaskSpecDefragment struct {
	// The name of one EtcdMember; if omitted, each in turn, the leader last.
	Member string `json:"member,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecDefragment) DeepCopy() *EtcdTaskSpecDefragment {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecMoveLeader: Makes another member etcd's leader, with no election timeout.
type EtcdTaskSpecMoveLeader struct {
	// The name of the EtcdMember that is to lead.
	To string `json:"to"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecMoveLeader) DeepCopy() *EtcdTaskSpecMoveLeader {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRotateCASide is one of the constants below.
type EtcdTaskSpecRotateCASide string

const (
	EtcdTaskSpecRotateCASideClient EtcdTaskSpecRotateCASide = "Client"
	EtcdTaskSpecRotateCASidePeer   EtcdTaskSpecRotateCASide = "Peer"
)

// EtcdTaskSpecRotateCA: Replaces a CA that Quorate made, with overlap. The old client CA stays in use until
// finishClientTLS.
type EtcdTaskSpecRotateCA struct {
	// Which CA; if omitted, each that Quorate made for this cluster.
	Side EtcdTaskSpecRotateCASide `json:"side,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRotateCA) DeepCopy() *EtcdTaskSpecRotateCA {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecFinishClientTLS: Says that all clients have moved to the new scheme and CA, so that the old ones
// stop working.
type EtcdTaskSpecFinishClientTLS struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecFinishClientTLS) DeepCopy() *EtcdTaskSpecFinishClientTLS {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecFinishBootstrap: Says that nothing needs the first member's temporary machine any more. It leaves
// once the nodes' members vote.
type EtcdTaskSpecFinishBootstrap struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecFinishBootstrap) DeepCopy() *EtcdTaskSpecFinishBootstrap {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRetireSource: Ends a migration: takes over the Services that clientService.aliases names, and
// removes the source's members.
type EtcdTaskSpecRetireSource struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRetireSource) DeepCopy() *EtcdTaskSpecRetireSource {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecSnapshot: Takes a full snapshot now.
type EtcdTaskSpecSnapshot struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecSnapshot) DeepCopy() *EtcdTaskSpecSnapshot {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRestoreFromSecretRef: The store's credentials; if omitted, the Pod's own cloud identity.
type EtcdTaskSpecRestoreFromSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreFromSecretRef) DeepCopy() *EtcdTaskSpecRestoreFromSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRestoreFromEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the entry `current`
// names the one that encrypts.
type EtcdTaskSpecRestoreFromEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreFromEncryptionSecretRef) DeepCopy() *EtcdTaskSpecRestoreFromEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRestoreFromEncryption: The keys with which objects are encrypted before they leave the Pod.
type EtcdTaskSpecRestoreFromEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdTaskSpecRestoreFromEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreFromEncryption) DeepCopy() *EtcdTaskSpecRestoreFromEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdTaskSpecRestoreFrom: The backup to restore; if omitted, the cluster's own.
type EtcdTaskSpecRestoreFrom struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdTaskSpecRestoreFromSecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdTaskSpecRestoreFromEncryption `json:"encryption,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreFrom) DeepCopy() *EtcdTaskSpecRestoreFrom {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	return &out
}

// EtcdTaskSpecRestore: Takes a snapshot, and then replaces the cluster's data by a backup's, in a new epoch.
type EtcdTaskSpecRestore struct {
	// The last revision to restore; if omitted, the latest.
	ToRevision *int64 `json:"toRevision,omitempty"`
	// The last moment to restore, with a zone, such as 2026-01-31T12:00:00Z.
	ToTime string `json:"toTime,omitempty"`
	// Goes on from the restored revision, rather than far past any that clients have seen. Clients that cache, such
	// as Kubernetes, then miss changes.
	KeepRevision *bool `json:"keepRevision,omitempty"`
	// Makes only the keys under this prefix what they were, by writing to the live cluster, which goes on serving.
	Prefix string `json:"prefix,omitempty"`
	// The backup to restore; if omitted, the cluster's own.
	From *EtcdTaskSpecRestoreFrom `json:"from,omitempty"`
	// Members that do not answer, and that you have made sure will never serve again. If they do, clients that reach
	// them directly see a second cluster.
	AssumeDead []string `json:"assumeDead,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestore) DeepCopy() *EtcdTaskSpecRestore {
	if in == nil {
		return nil
	}
	out := *in
	out.ToRevision = copyPointer(in.ToRevision)
	out.KeepRevision = copyPointer(in.KeepRevision)
	out.From = in.From.DeepCopy()
	out.AssumeDead = copyFlat(in.AssumeDead)
	return &out
}

// EtcdTaskSpecRestoreKeysFromSecretRef: The store's credentials; if omitted, the Pod's own cloud identity.
type EtcdTaskSpecRestoreKeysFromSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreKeysFromSecretRef) DeepCopy() *EtcdTaskSpecRestoreKeysFromSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRestoreKeysFromEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the entry
// `current` names the one that encrypts.
type EtcdTaskSpecRestoreKeysFromEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreKeysFromEncryptionSecretRef) DeepCopy() *EtcdTaskSpecRestoreKeysFromEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecRestoreKeysFromEncryption: The keys with which objects are encrypted before they leave the Pod.
type EtcdTaskSpecRestoreKeysFromEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdTaskSpecRestoreKeysFromEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreKeysFromEncryption) DeepCopy() *EtcdTaskSpecRestoreKeysFromEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdTaskSpecRestoreKeysFrom: The backup to take them from; if omitted, the cluster's own.
type EtcdTaskSpecRestoreKeysFrom struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdTaskSpecRestoreKeysFromSecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdTaskSpecRestoreKeysFromEncryption `json:"encryption,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreKeysFrom) DeepCopy() *EtcdTaskSpecRestoreKeysFrom {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	return &out
}

// EtcdTaskSpecRestoreKeys: Makes some keys what they were, by writing to the live cluster, which goes on
// serving.
type EtcdTaskSpecRestoreKeys struct {
	// The last revision to restore; if omitted, the latest.
	ToRevision *int64 `json:"toRevision,omitempty"`
	// The last moment to restore, with a zone, such as 2026-01-31T12:00:00Z.
	ToTime string `json:"toTime,omitempty"`
	// The keys that begin with one of these. \xNN stands for any byte.
	Prefixes []string `json:"prefixes,omitempty"`
	// These keys, written likewise.
	Keys []string `json:"keys,omitempty"`
	// Brings back the keys that are missing, and touches no other.
	OnlyDeleted *bool `json:"onlyDeleted,omitempty"`
	// Leaves each key that has changed after this revision, such as a dry run's status.keys.liveRevision.
	UnchangedSince *int64 `json:"unchangedSince,omitempty"`
	// Only says what would be done.
	DryRun *bool `json:"dryRun,omitempty"`
	// The backup to take them from; if omitted, the cluster's own.
	From *EtcdTaskSpecRestoreKeysFrom `json:"from,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRestoreKeys) DeepCopy() *EtcdTaskSpecRestoreKeys {
	if in == nil {
		return nil
	}
	out := *in
	out.ToRevision = copyPointer(in.ToRevision)
	out.Prefixes = copyFlat(in.Prefixes)
	out.Keys = copyFlat(in.Keys)
	out.OnlyDeleted = copyPointer(in.OnlyDeleted)
	out.UnchangedSince = copyPointer(in.UnchangedSince)
	out.DryRun = copyPointer(in.DryRun)
	out.From = in.From.DeepCopy()
	return &out
}

// EtcdTaskSpecRecoverQuorum: Fences the members of a cluster without quorum, and begins a new epoch from the
// freshest survivor or backup.
type EtcdTaskSpecRecoverQuorum struct {
	// Members that do not answer, and that you have made sure will never serve again. If they do, clients that reach
	// them directly see a second cluster.
	AssumeDead []string `json:"assumeDead,omitempty"`
	// Only says what would be done.
	DryRun *bool `json:"dryRun,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRecoverQuorum) DeepCopy() *EtcdTaskSpecRecoverQuorum {
	if in == nil {
		return nil
	}
	out := *in
	out.AssumeDead = copyFlat(in.AssumeDead)
	out.DryRun = copyPointer(in.DryRun)
	return &out
}

// EtcdTaskSpecVerifyBackup: Starts a real etcd from the backup, in a Pod of its own.
type EtcdTaskSpecVerifyBackup struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecVerifyBackup) DeepCopy() *EtcdTaskSpecVerifyBackup {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecCompactBackups: Merges the newest chain into a full snapshot, in a Pod of its own and with no load
// on etcd.
type EtcdTaskSpecCompactBackups struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecCompactBackups) DeepCopy() *EtcdTaskSpecCompactBackups {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecCopyBackupsToSecretRef: The store's credentials; if omitted, the Pod's own cloud identity.
type EtcdTaskSpecCopyBackupsToSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecCopyBackupsToSecretRef) DeepCopy() *EtcdTaskSpecCopyBackupsToSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecCopyBackupsToEncryptionSecretRef: Keys of 32 bytes, by name. With more than one, the entry
// `current` names the one that encrypts.
type EtcdTaskSpecCopyBackupsToEncryptionSecretRef struct {
	// A Secret in the cluster's namespace.
	Name string `json:"name"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecCopyBackupsToEncryptionSecretRef) DeepCopy() *EtcdTaskSpecCopyBackupsToEncryptionSecretRef {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecCopyBackupsToEncryption: The keys with which objects are encrypted before they leave the Pod.
type EtcdTaskSpecCopyBackupsToEncryption struct {
	// Keys of 32 bytes, by name. With more than one, the entry `current` names the one that encrypts.
	SecretRef EtcdTaskSpecCopyBackupsToEncryptionSecretRef `json:"secretRef"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecCopyBackupsToEncryption) DeepCopy() *EtcdTaskSpecCopyBackupsToEncryption {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = *in.SecretRef.DeepCopy()
	return &out
}

// EtcdTaskSpecCopyBackupsTo: The other store. Objects stay encrypted as they are.
type EtcdTaskSpecCopyBackupsTo struct {
	// Such as s3://bucket/prefix; also gs://, azblob://, swift:// and pvc://claim/prefix.
	URL string `json:"url"`
	// The store's credentials; if omitted, the Pod's own cloud identity.
	SecretRef *EtcdTaskSpecCopyBackupsToSecretRef `json:"secretRef,omitempty"`
	// The keys with which objects are encrypted before they leave the Pod.
	Encryption *EtcdTaskSpecCopyBackupsToEncryption `json:"encryption,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecCopyBackupsTo) DeepCopy() *EtcdTaskSpecCopyBackupsTo {
	if in == nil {
		return nil
	}
	out := *in
	out.SecretRef = in.SecretRef.DeepCopy()
	out.Encryption = in.Encryption.DeepCopy()
	return &out
}

// EtcdTaskSpecCopyBackups: Copies to another store what that one lacks.
type EtcdTaskSpecCopyBackups struct {
	// The other store. Objects stay encrypted as they are.
	To EtcdTaskSpecCopyBackupsTo `json:"to"`
	// Waits up to this long for the backup to have the cluster's last write, and then copies either way.
	WaitForHandover string `json:"waitForHandover,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecCopyBackups) DeepCopy() *EtcdTaskSpecCopyBackups {
	if in == nil {
		return nil
	}
	out := *in
	out.To = *in.To.DeepCopy()
	return &out
}

// EtcdTaskSpecRotateUser: Gives a user a new password and certificate. The old ones stop working at once.
type EtcdTaskSpecRotateUser struct {
	// The name of the EtcdUser.
	User string `json:"user"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecRotateUser) DeepCopy() *EtcdTaskSpecRotateUser {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecPromote: Makes a standby the primary, once its source has handed over.
type EtcdTaskSpecPromote struct {
	// Does not ask the source, which must be silent. Writes that the standby lacks are lost.
	Force *bool `json:"force,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecPromote) DeepCopy() *EtcdTaskSpecPromote {
	if in == nil {
		return nil
	}
	out := *in
	out.Force = copyPointer(in.Force)
	return &out
}

// EtcdTaskSpecHandOver: Stops writes for good, stores a last snapshot, and fences the members. Any one standby
// may then be promoted.
type EtcdTaskSpecHandOver struct {
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecHandOver) DeepCopy() *EtcdTaskSpecHandOver {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpecMoveOut: Lets the members of another EtcdCluster join, and take the place of this one's. `quorate
// migrate` makes it.
type EtcdTaskSpecMoveOut struct {
	// The EtcdCluster that joins, as NAMESPACE/NAME at its own site.
	To string `json:"to"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpecMoveOut) DeepCopy() *EtcdTaskSpecMoveOut {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdTaskSpec: The request, which cannot be changed.
type EtcdTaskSpec struct {
	// The EtcdCluster, in this namespace.
	Cluster string `json:"cluster"`
	// The cluster's status.epoch that the task is meant for, so that it does nothing when it is applied again.
	Epoch *int64 `json:"epoch,omitempty"`
	// Replaces a member by a new one on a new volume. If the old one is healthy, the new one votes first.
	ReplaceMember *EtcdTaskSpecReplaceMember `json:"replaceMember,omitempty"`
	// Restarts etcd, without a new Pod.
	Restart *EtcdTaskSpecRestart `json:"restart,omitempty"`
	// Defragments now, whatever the waste and the maintenance windows.
	Defragment *EtcdTaskSpecDefragment `json:"defragment,omitempty"`
	// Makes another member etcd's leader, with no election timeout.
	MoveLeader *EtcdTaskSpecMoveLeader `json:"moveLeader,omitempty"`
	// Replaces a CA that Quorate made, with overlap. The old client CA stays in use until finishClientTLS.
	RotateCA *EtcdTaskSpecRotateCA `json:"rotateCA,omitempty"`
	// Says that all clients have moved to the new scheme and CA, so that the old ones stop working.
	FinishClientTLS *EtcdTaskSpecFinishClientTLS `json:"finishClientTLS,omitempty"`
	// Says that nothing needs the first member's temporary machine any more. It leaves once the nodes' members vote.
	FinishBootstrap *EtcdTaskSpecFinishBootstrap `json:"finishBootstrap,omitempty"`
	// Ends a migration: takes over the Services that clientService.aliases names, and removes the source's members.
	RetireSource *EtcdTaskSpecRetireSource `json:"retireSource,omitempty"`
	// Takes a full snapshot now.
	Snapshot *EtcdTaskSpecSnapshot `json:"snapshot,omitempty"`
	// Takes a snapshot, and then replaces the cluster's data by a backup's, in a new epoch.
	Restore *EtcdTaskSpecRestore `json:"restore,omitempty"`
	// Makes some keys what they were, by writing to the live cluster, which goes on serving.
	RestoreKeys *EtcdTaskSpecRestoreKeys `json:"restoreKeys,omitempty"`
	// Fences the members of a cluster without quorum, and begins a new epoch from the freshest survivor or backup.
	RecoverQuorum *EtcdTaskSpecRecoverQuorum `json:"recoverQuorum,omitempty"`
	// Starts a real etcd from the backup, in a Pod of its own.
	VerifyBackup *EtcdTaskSpecVerifyBackup `json:"verifyBackup,omitempty"`
	// Merges the newest chain into a full snapshot, in a Pod of its own and with no load on etcd.
	CompactBackups *EtcdTaskSpecCompactBackups `json:"compactBackups,omitempty"`
	// Copies to another store what that one lacks.
	CopyBackups *EtcdTaskSpecCopyBackups `json:"copyBackups,omitempty"`
	// Gives a user a new password and certificate. The old ones stop working at once.
	RotateUser *EtcdTaskSpecRotateUser `json:"rotateUser,omitempty"`
	// Makes a standby the primary, once its source has handed over.
	Promote *EtcdTaskSpecPromote `json:"promote,omitempty"`
	// Stops writes for good, stores a last snapshot, and fences the members. Any one standby may then be promoted.
	HandOver *EtcdTaskSpecHandOver `json:"handOver,omitempty"`
	// Lets the members of another EtcdCluster join, and take the place of this one's. `quorate migrate` makes it.
	MoveOut *EtcdTaskSpecMoveOut `json:"moveOut,omitempty"`
	// How long the task is kept once it has finished. If omitted, it stays; with metadata.generateName, for 1h.
	ExpireAfter string `json:"expireAfter,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskSpec) DeepCopy() *EtcdTaskSpec {
	if in == nil {
		return nil
	}
	out := *in
	out.Epoch = copyPointer(in.Epoch)
	out.ReplaceMember = in.ReplaceMember.DeepCopy()
	out.Restart = in.Restart.DeepCopy()
	out.Defragment = in.Defragment.DeepCopy()
	out.MoveLeader = in.MoveLeader.DeepCopy()
	out.RotateCA = in.RotateCA.DeepCopy()
	out.FinishClientTLS = in.FinishClientTLS.DeepCopy()
	out.FinishBootstrap = in.FinishBootstrap.DeepCopy()
	out.RetireSource = in.RetireSource.DeepCopy()
	out.Snapshot = in.Snapshot.DeepCopy()
	out.Restore = in.Restore.DeepCopy()
	out.RestoreKeys = in.RestoreKeys.DeepCopy()
	out.RecoverQuorum = in.RecoverQuorum.DeepCopy()
	out.VerifyBackup = in.VerifyBackup.DeepCopy()
	out.CompactBackups = in.CompactBackups.DeepCopy()
	out.CopyBackups = in.CopyBackups.DeepCopy()
	out.RotateUser = in.RotateUser.DeepCopy()
	out.Promote = in.Promote.DeepCopy()
	out.HandOver = in.HandOver.DeepCopy()
	out.MoveOut = in.MoveOut.DeepCopy()
	return &out
}

// EtcdTaskStatusState is one of the constants below.
type EtcdTaskStatusState string

const (
	EtcdTaskStatusStatePending   EtcdTaskStatusState = "Pending"
	EtcdTaskStatusStateRunning   EtcdTaskStatusState = "Running"
	EtcdTaskStatusStateSucceeded EtcdTaskStatusState = "Succeeded"
	EtcdTaskStatusStateFailed    EtcdTaskStatusState = "Failed"
	EtcdTaskStatusStateRejected  EtcdTaskStatusState = "Rejected"
)

// EtcdTaskStatusKeysPut: Those that were missing.
type EtcdTaskStatusKeysPut struct {
	// How many keys.
	Count *int64 `json:"count,omitempty"`
	// The first of them, up to 8 KB.
	Keys []string `json:"keys,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskStatusKeysPut) DeepCopy() *EtcdTaskStatusKeysPut {
	if in == nil {
		return nil
	}
	out := *in
	out.Count = copyPointer(in.Count)
	out.Keys = copyFlat(in.Keys)
	return &out
}

// EtcdTaskStatusKeysOverwritten: Those that had another value or lease.
type EtcdTaskStatusKeysOverwritten struct {
	// How many keys.
	Count *int64 `json:"count,omitempty"`
	// The first of them, up to 8 KB.
	Keys []string `json:"keys,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskStatusKeysOverwritten) DeepCopy() *EtcdTaskStatusKeysOverwritten {
	if in == nil {
		return nil
	}
	out := *in
	out.Count = copyPointer(in.Count)
	out.Keys = copyFlat(in.Keys)
	return &out
}

// EtcdTaskStatusKeysDeleted: Those that did not exist at the moment.
type EtcdTaskStatusKeysDeleted struct {
	// How many keys.
	Count *int64 `json:"count,omitempty"`
	// The first of them, up to 8 KB.
	Keys []string `json:"keys,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskStatusKeysDeleted) DeepCopy() *EtcdTaskStatusKeysDeleted {
	if in == nil {
		return nil
	}
	out := *in
	out.Count = copyPointer(in.Count)
	out.Keys = copyFlat(in.Keys)
	return &out
}

// EtcdTaskStatusKeysLeft: Those that changed after they were compared, and were left as they are.
type EtcdTaskStatusKeysLeft struct {
	// How many keys.
	Count *int64 `json:"count,omitempty"`
	// The first of them, up to 8 KB.
	Keys []string `json:"keys,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskStatusKeysLeft) DeepCopy() *EtcdTaskStatusKeysLeft {
	if in == nil {
		return nil
	}
	out := *in
	out.Count = copyPointer(in.Count)
	out.Keys = copyFlat(in.Keys)
	return &out
}

// EtcdTaskStatusKeys: What a restore of keys did, or would do. Only restoreKeys names them.
type EtcdTaskStatusKeys struct {
	// The cluster's revision when the keys were compared.
	LiveRevision *int64 `json:"liveRevision,omitempty"`
	// Those that were missing.
	Put *EtcdTaskStatusKeysPut `json:"put,omitempty"`
	// Those that had another value or lease.
	Overwritten *EtcdTaskStatusKeysOverwritten `json:"overwritten,omitempty"`
	// Those that did not exist at the moment.
	Deleted *EtcdTaskStatusKeysDeleted `json:"deleted,omitempty"`
	// Those that changed after they were compared, and were left as they are.
	Left *EtcdTaskStatusKeysLeft `json:"left,omitempty"`
	// How many needed no change.
	Unchanged *int64 `json:"unchanged,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskStatusKeys) DeepCopy() *EtcdTaskStatusKeys {
	if in == nil {
		return nil
	}
	out := *in
	out.LiveRevision = copyPointer(in.LiveRevision)
	out.Put = in.Put.DeepCopy()
	out.Overwritten = in.Overwritten.DeepCopy()
	out.Deleted = in.Deleted.DeepCopy()
	out.Left = in.Left.DeepCopy()
	out.Unchanged = copyPointer(in.Unchanged)
	return &out
}

// EtcdTaskStatus: How it went.
type EtcdTaskStatus struct {
	// How the task stands.
	State EtcdTaskStatusState `json:"state,omitempty"`
	// What came of it, or what it waits for.
	Message string `json:"message,omitempty"`
	// When it began to run.
	StartedAt string `json:"startedAt,omitempty"`
	// When it ended.
	FinishedAt string `json:"finishedAt,omitempty"`
	// The revision that was stored, restored or verified.
	Revision *int64 `json:"revision,omitempty"`
	// How long the work on the backup took.
	Took string `json:"took,omitempty"`
	// Why work on the backup failed, in one word such as OutsideWindow.
	Reason string `json:"reason,omitempty"`
	// What a restore of keys did, or would do. Only restoreKeys names them.
	Keys *EtcdTaskStatusKeys `json:"keys,omitempty"`
	// One condition, which is true: Reconciling, then Ready if it succeeds and else Stalled.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdTaskStatus) DeepCopy() *EtcdTaskStatus {
	if in == nil {
		return nil
	}
	out := *in
	out.Revision = copyPointer(in.Revision)
	out.Keys = in.Keys.DeepCopy()
	out.Conditions = copyEach(in.Conditions)
	return &out
}

// EtcdUserSpecPermissionsItemAccess is one of the constants below.
type EtcdUserSpecPermissionsItemAccess string

const (
	EtcdUserSpecPermissionsItemAccessRead      EtcdUserSpecPermissionsItemAccess = "Read"
	EtcdUserSpecPermissionsItemAccessWrite     EtcdUserSpecPermissionsItemAccess = "Write"
	EtcdUserSpecPermissionsItemAccessReadWrite EtcdUserSpecPermissionsItemAccess = "ReadWrite"
)

type EtcdUserSpecPermissionsItem struct {
	// The keys that begin with this. An empty one is all keys.
	Prefix string `json:"prefix"`
	// What the user may do with them. Default: ReadWrite.
	Access EtcdUserSpecPermissionsItemAccess `json:"access,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdUserSpecPermissionsItem) DeepCopy() *EtcdUserSpecPermissionsItem {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

// EtcdUserSpecLogin is one of the constants below.
type EtcdUserSpecLogin string

const (
	EtcdUserSpecLoginCertificate EtcdUserSpecLogin = "Certificate"
	EtcdUserSpecLoginPassword    EtcdUserSpecLogin = "Password"
)

// EtcdUserSpec: What you ask for.
type EtcdUserSpec struct {
	// The EtcdCluster, in this namespace.
	Cluster string `json:"cluster"`
	// All that the user may do.
	Permissions []EtcdUserSpecPermissionsItem `json:"permissions,omitempty"`
	// The Secret that gets its password and, with auth on and Managed client TLS, its certificate; if omitted, NAME-
	// etcd-user.
	SecretName string `json:"secretName,omitempty"`
	// Certificate: its certificate identifies it, and so does its password. Password: its certificate has no common
	// name, as etcd's HTTP gateway requires, and only admits it to TLS. Default: Certificate.
	Login EtcdUserSpecLogin `json:"login,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdUserSpec) DeepCopy() *EtcdUserSpec {
	if in == nil {
		return nil
	}
	out := *in
	out.Permissions = copyEach(in.Permissions)
	return &out
}

// EtcdUserStatus: How it stands.
type EtcdUserStatus struct {
	// The generation that this status describes.
	ObservedGeneration *int64 `json:"observedGeneration,omitempty"`
	// Ready: the Secret is there, and etcd enforces these permissions. Until then, also Reconciling or Stalled.
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Its Secret.
	SecretName string `json:"secretName,omitempty"`
	// The UID of the last task that gave it new credentials, or what a move has carried over.
	Rotation string `json:"rotation,omitempty"`
	// Quorate's own: identifies what etcd was last given for this user.
	Applied string `json:"applied,omitempty"`
}

// DeepCopy returns a copy that shares no memory with the original.
func (in *EtcdUserStatus) DeepCopy() *EtcdUserStatus {
	if in == nil {
		return nil
	}
	out := *in
	out.ObservedGeneration = copyPointer(in.ObservedGeneration)
	out.Conditions = copyEach(in.Conditions)
	return &out
}

var kinds = []runtime.Object{
	&EtcdCluster{}, &EtcdClusterList{},
	&EtcdMember{}, &EtcdMemberList{},
	&EtcdTask{}, &EtcdTaskList{},
	&EtcdUser{}, &EtcdUserList{},
}
