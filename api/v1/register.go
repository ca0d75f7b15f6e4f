// Package v1 has the types of quorate.dev/v1, for programs that create or watch Quorate's resources.
//
//	scheme := runtime.NewScheme()
//	err := v1.AddToScheme(scheme)
package v1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// GroupVersion is that of all the types in this package.
var GroupVersion = schema.GroupVersion{Group: "quorate.dev", Version: "v1"}

// AddToScheme registers the types, as controller-runtime's and client-go's clients need.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion, kinds...)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}
