package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	quoratev1 "quorate.dev/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
)

// create makes the cluster `demo` and a task with the API module, and prints the leader once both are Ready.
func create(arguments []string) error {
	scheme := runtime.NewScheme()
	if err := quoratev1.AddToScheme(scheme); err != nil {
		return err
	}
	connected, err := client.New(config.GetConfigOrDie(), client.Options{Scheme: scheme})
	if err != nil {
		return err
	}
	kubernetes := client.NewNamespacedClient(client.WithFieldValidation(connected, "Strict"), arguments[0])
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()

	cluster := &quoratev1.EtcdCluster{
		ObjectMeta: metav1.ObjectMeta{Name: "demo"},
		Spec: quoratev1.EtcdClusterSpec{
			Replicas:       new(int32(1)),
			DeletionPolicy: quoratev1.EtcdClusterSpecDeletionPolicyDelete,
			Etcd: &quoratev1.EtcdClusterSpecEtcd{
				Quota: new(resource.MustParse("1Gi")),
				Flags: map[string]apiextensionsv1.JSON{"max-txn-ops": {Raw: []byte("1000")}},
			},
		},
	}
	task := &quoratev1.EtcdTask{
		ObjectMeta: metav1.ObjectMeta{Name: "defragment"},
		Spec:       quoratev1.EtcdTaskSpec{Cluster: "demo", Defragment: &quoratev1.EtcdTaskSpecDefragment{}},
	}
	if err := errors.Join(kubernetes.Create(ctx, cluster), kubernetes.Create(ctx, task)); err != nil {
		return err
	}
	err = wait.PollUntilContextCancel(ctx, time.Second, false, func(ctx context.Context) (bool, error) {
		err := errors.Join(
			kubernetes.Get(ctx, client.ObjectKeyFromObject(cluster), cluster),
			kubernetes.Get(ctx, client.ObjectKeyFromObject(task), task))
		return meta.IsStatusConditionTrue(cluster.Status.Conditions, "Ready") &&
			meta.IsStatusConditionTrue(task.Status.Conditions, "Ready"), err
	})
	if err != nil {
		return err
	}

	// controller-runtime's caches hand out copies, which their users change.
	copied := cluster.DeepCopy()
	if !equality.Semantic.DeepEqual(cluster, copied) {
		return errors.New("a copy differs from its original")
	}
	*copied.Spec.Replicas, copied.Spec.Etcd.Flags["max-txn-ops"].Raw[0], copied.Status.Conditions[0].Type = 3, '9', ""
	if *cluster.Spec.Replicas != 1 || cluster.Spec.Etcd.Flags["max-txn-ops"].Raw[0] != '1' || cluster.Status.Conditions[0].Type == "" {
		return errors.New("a copy shares memory with its original")
	}
	var members quoratev1.EtcdMemberList
	if err := kubernetes.List(ctx, &members); err != nil {
		return err
	}
	for _, member := range members.Items {
		fmt.Println(member.Name, member.Status.Role)
	}
	return nil
}
