# ENGINE=offline, the default, builds a node image and runs a private podman (Debian, as root).
# ENGINE=host uses this machine's Docker or podman, and the stock node image.
ENGINE ?= offline
KIND_PACKAGES := podman netavark aardvark-dns runc catatonit iptables iproute2 procps debootstrap
ON_KIND = QUORATE_AGENT_IMAGE='$(IMG)' QUORATE_KIND_IMAGES="$(abspath $(DIST))/quorate-operator.tar$${QUORATE_KIND_IMAGES:+:$$QUORATE_KIND_IMAGES}" \
	$(if $(filter offline,$(ENGINE)),kind-configs/offline.sh)

.PHONY: kind-engine released-image scenario-kind test-kind

kind-engine: ## Install the Debian packages of the offline engine, and build its node image
ifeq ($(ENGINE),offline)
	@test "$$(id -u)" = 0 && command -v apt-get >/dev/null || \
		{ echo "The offline engine needs root on Debian. With Docker or podman and a registry, add ENGINE=host." >&2; exit 3; }
	@test "$$(dpkg-query --show --showformat '$${db:Status-Status}\n' $(KIND_PACKAGES) 2>&1 | sort -u)" = installed || \
		{ apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends $(KIND_PACKAGES); }
	kind-configs/offline/node-image.sh
else ifneq ($(ENGINE),host)
	$(error ENGINE is "$(ENGINE)": use offline or host)
endif

scenario-kind: kind-engine build image ## Run the scenarios in ARGS on kind, with the real agent
	$(ON_KIND) bin/quorate run --backend kind --out '$(OUT)' $(or $(ARGS),deferred-config)

# The chart's test installs that release with its own Makefile, and then takes over from it.
released-image: released-tree
	$(MAKE) -C '$(RELEASED_TREE)' image IMG=localhost/quorate/operator:released VERSION=$(RELEASE) DIST=dist

test-kind: kind-engine envtest-tools helm build plugin image released-image ## Run the tests that need real nodes; ARGS goes to Ginkgo
	$(GO) test -c -tags kind -ldflags '-s -w' -o bin/kind.test ./harness/internal/shipped
	$(ON_KIND) env -C harness/internal/shipped '$(CURDIR)/bin/kind.test' -ginkgo.timeout 2h -ginkgo.v -ginkgo.label-filter kind $(ARGS)
