// Pins the projects whose CRDs the end-to-end tests install. Nothing of them is compiled, so do not tidy this.
module quorate.dev/tests/neighbours

go 1.26.0

require (
	github.com/cert-manager/cert-manager v1.21.3
	github.com/gardener/etcd-druid/api v0.39.2
)
