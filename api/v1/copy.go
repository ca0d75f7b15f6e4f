package v1

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// What the generated DeepCopy methods are made of. Each keeps nil as nil.

type deepCopier[T any] interface {
	*T
	DeepCopy() *T
}

func copyFlat[T any](in []T) []T { return slices.Clone(in) }

func copyFlatMap[T any](in map[string]T) map[string]T { return maps.Clone(in) }

func copyEach[T any, P deepCopier[T]](in []T) []T {
	out := slices.Clone(in)
	for index := range in {
		out[index] = *P(&in[index]).DeepCopy()
	}
	return out
}

func copyMap[T any, P deepCopier[T]](in map[string]T) map[string]T {
	out := maps.Clone(in)
	for key, value := range in {
		out[key] = *P(&value).DeepCopy()
	}
	return out
}

func copyPointer[T any](in *T) *T {
	if in == nil {
		return nil
	}
	out := *in
	return &out
}

func copyQuantity(in *resource.Quantity) *resource.Quantity {
	if in == nil {
		return nil
	}
	out := in.DeepCopy()
	return &out
}
