# IMG is the operator's image, and ARCH the processor of the nodes that run it.
DEFAULT_IMG := localhost/quorate/operator:dev
IMG ?= $(DEFAULT_IMG)
ARCH ?= $(shell $(GO) env GOARCH)
DOCKER ?= docker
KUBECTL ?= $(or $(shell command -v kubectl),$(wildcard $(TOOLS)/envtest/bin/kubectl),kubectl)
UNDEPLOY_TIMEOUT ?= 15m
DIST ?= dist
IMAGE_ARCHS ?= $(or $(patsubst linux/%,%,$(filter linux/%,$(PLATFORMS))),$(ARCH))
IMAGE_CONFIG := {"Entrypoint":["/quorate-operator"],"User":"65532:65532"}

# $(call image-files,ARCH,FOLDER) builds what the image holds.
image-files = CGO_ENABLED=0 GOOS=linux GOARCH=$(1) $(GO) build -ldflags '-s -w -X main.version=$(VERSION)' \
	-o '$(2)/quorate-operator' ./cmd/quorate-operator && chmod -R a+rX '$(2)'

.PHONY: plugin image oci-image docker-image install-file deploy undeploy

plugin: ## Build bin/kubectl-quorate
	$(GO) build -ldflags '-s -w' -o bin/kubectl-quorate ./cmd/kubectl-quorate

image: ## Build the operator's image IMG as dist/quorate-operator.tar, with no daemon or registry
	rm -rf '$(DIST)/image'
	$(call image-files,$(ARCH),$(DIST)/image)
	kind-configs/pack-image.sh '$(DIST)/image' '$(IMG)' '$(IMAGE_CONFIG)' $(ARCH) >'$(DIST)/quorate-operator.tar'

oci-image: ## Build IMG for each of IMAGE_ARCHS as one OCI archive, dist/quorate-operator.oci.tar
	rm -rf '$(DIST)/oci'
	$(foreach arch,$(IMAGE_ARCHS),$(call image-files,$(arch),$(DIST)/oci/$(arch)) &&) true
	core/deploy/pack-oci.sh '$(DIST)/oci' '$(IMG)' '$(IMAGE_CONFIG)' $(IMAGE_ARCHS) >'$(DIST)/quorate-operator.oci.tar'
	rm -r '$(DIST)/oci'

docker-image: ## Build IMG from the Dockerfile; DOCKER=podman also works
	$(DOCKER) build --file core/deploy/Dockerfile --platform linux/$(ARCH) --build-arg VERSION='$(VERSION)' --tag '$(IMG)' .

install-file: ## Render the manifests, with IMG, as dist/install.yaml
	mkdir -p '$(DIST)'
	$(KUBECTL) kustomize core/deploy >'$(DIST)/install.partial'
	sed 's|image: $(DEFAULT_IMG)$$|image: $(IMG)|' '$(DIST)/install.partial' >'$(DIST)/install.yaml'
	rm '$(DIST)/install.partial'

deploy: install-file ## Install or upgrade the operator, with IMG, in kubectl's current cluster
	$(KUBECTL) apply --server-side --force-conflicts --filename '$(DIST)/install.yaml'
	$(KUBECTL) rollout status --namespace quorate-system deployment/quorate-operator --timeout 5m

undeploy: plugin ## Delete every rollout, give the nodes back and remove the operator; FORCE=1 if it cannot run
	KUBECTL='$(KUBECTL)' PATH="$(CURDIR)/bin:$$PATH" core/deploy/undeploy.sh $(if $(filter 1,$(FORCE)),--force,'$(UNDEPLOY_TIMEOUT)')
