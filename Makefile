# docs/testing.md describes these targets.
KUBELAB := tests/lab/kubelab
JOBS ?= $(shell nproc)
IMAGE ?= localhost/quorate:dev
# The first seed of `make soak`. A new range each time, so that the planner has never been corrected on it.
SEED ?= $(shell date +%s)000
SUDO := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env=KUBELAB_TOOLS)
TIDY = /usr/bin/python3 tools/lint/tidy.py --jobs $(JOBS) && tools/lint/style vet
# Most tests wait more than they compute.
CTEST = ctest --test-dir build -j $$((3 * $(JOBS))) --output-on-failure --no-tests=error

.PHONY: build build-tests clients neighbours configure test-packages image arm64 package demo down crds check-crds format lint style tidy \
	check unit e2e test sanitize fuzz bench bench-backup bench-questions bench-cluster bench-fleet bench-nodes bench-sites \
	bench-sizes bench-quota bench-failover bench-shards bench-users soak
# They share one build directory and one lab.
.NOTPARALLEL:

build: configure
	cmake --build build -j $(JOBS) --target quorate

build-tests: configure
	cmake --build build -j $(JOBS)

configure:
	tools/build/install-packages build
	cmake -S . -B build -G Ninja

test-packages:
	tools/build/install-packages build test
	$(KUBELAB) install
	tools/build/install-stores

clients:
	CGO_ENABLED=0 tools/build/go -C tests/clients build -o ../../build/clients .

neighbours:
	for name in cluster-api cert-manager kube-network-policies; do \
		tools/build/build-go-tools tests/neighbours/$$name build/$$name || exit; done

image: build
	/usr/bin/python3 tools/build/make_image.py build/quorate build/quorate-image.tar localhost/quorate:dev

arm64: test-packages
	tools/build/build-arm64

package: build test-packages $(if $(WITH_ARM64),arm64)
	tools/release/package build/package $(IMAGE)

demo: image
	$(KUBELAB) install
	tools/lab/demo $(if $(KIND),--kind $(KIND),$(if $(CONTEXT),--context $(CONTEXT) $(IMAGE)))

down:
	$(KUBELAB) down

crds: build test-packages
	tools/release/crds write

check-crds: build test-packages
	tools/release/crds check
	/usr/bin/python3 tools/release/promises.py
	/usr/bin/python3 -m pytest --quiet tests/tools

format:
	tools/build/install-packages test
	tools/lint/style fix

lint: style tidy

style: test-packages
	tools/lint/style check

tidy: test-packages configure
	$(TIDY)

# Needs neither the lab nor, once the packages are there, root.
check: configure
	tools/build/install-packages test
	tools/lint/style format
	tools/lint/style boundary
	cmake --build build -j $(JOBS) --target unit_tests simulate
	$(CTEST) -L unit
	build/tests/simulate --histories 500 --jobs $(JOBS)

unit: test-packages build-tests
	$(CTEST)

e2e: test-packages image clients
	tools/lab/with-lab tools/lab/e2e
	tools/lab/self-hosted-e2e

# The labs mostly wait, so the rest gets the processor time that they leave.
test: style check-crds image clients
	tools/lab/overlap 19 'cmake --build build -j $(JOBS) && $(TIDY)' 'tools/lab/with-lab tools/lab/e2e'
	tools/lab/overlap 0 '$(CTEST)' tools/lab/self-hosted-e2e

sanitize: test-packages
	tools/lint/sanitize address
	tools/lint/sanitize thread

fuzz:
	tools/lint/fuzz

# A missed target in one does not keep the others from running.
bench:
	$(MAKE) --keep-going bench-backup bench-questions bench-cluster bench-fleet bench-nodes bench-sites bench-sizes bench-quota \
		bench-failover bench-shards bench-users

bench-backup: test-packages build
	cmake --build build -j $(JOBS) --target backup_workload
	/usr/bin/python3 bench/backup.py

bench-questions: test-packages build
	cmake --build build -j $(JOBS) --target backup_workload
	/usr/bin/python3 bench/questions.py

bench-cluster: test-packages image
	tools/lab/with-lab /usr/bin/python3 bench/run.py

bench-fleet: test-packages build
	cmake --build build -j $(JOBS) --target fleet_stand_in
	$(SUDO) /usr/bin/python3 bench/fleet.py

bench-nodes: test-packages image
	tools/lab/with-bare-lab 3 /usr/bin/python3 bench/nodes.py

bench-sites: test-packages image
	cmake --build build -j $(JOBS) --target backup_workload
	tools/lab/with-lab /usr/bin/python3 bench/sites.py

bench-sizes: test-packages build
	cmake --build build -j $(JOBS) --target backup_workload
	/usr/bin/python3 bench/sizes.py

bench-quota: test-packages build
	cmake --build build -j $(JOBS) --target backup_workload
	/usr/bin/python3 bench/quota.py

bench-failover: test-packages image
	cmake --build build -j $(JOBS) --target backup_workload
	tools/lab/with-lab /usr/bin/python3 bench/failover.py

bench-shards: test-packages build
	cmake --build build -j $(JOBS) --target fleet_stand_in
	$(SUDO) /usr/bin/python3 bench/shards.py

bench-users: test-packages image
	tools/lab/with-lab /usr/bin/python3 bench/users.py

soak: test-packages build-tests image clients neighbours
	build/tests/simulate --histories 1000000 --seed $(SEED) --jobs $(JOBS) --keep-going
	QUORATE_TEST_ETCD=3.7 $(CTEST) -L integration
	tools/lab/with-lab /usr/bin/python3 -m pytest tests/e2e -m 'soak and not storm and not ipv6 and not last_release'
	QUORATE_LAST_RELEASE=$$(tools/release/build-last-release) tools/lab/with-lab /usr/bin/python3 -m pytest tests/e2e -m last_release
	KUBELAB_FOR_STORMS=1 tools/lab/with-lab /usr/bin/python3 -m pytest tests/e2e -m storm --capture no
	KUBELAB_IPV6=1 tools/lab/with-lab /usr/bin/python3 -m pytest tests/e2e -m ipv6
	tools/lab/with-bare-lab 1 /usr/bin/python3 -m pytest --exitfirst tests/e2e/self_hosted/test_lone.py
	tools/lab/with-bare-lab 3 /usr/bin/python3 -m pytest --exitfirst tests/e2e/self_hosted/test_rendered.py
