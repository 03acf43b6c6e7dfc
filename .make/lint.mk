GOLANGCI_VERSION := 2.12.2
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint

# Cached findings name files by their full path, so each checkout's path has a cache of its own.
# The cache lies beside Go's, so that a clean checkout at the same path finds it warm.
lint: export GOLANGCI_LINT_CACHE = $(dir $(shell $(GO) env GOCACHE))quorate-lint$(CURDIR)

.PHONY: lint
lint: $(GOLANGCI) ## Run go vet and golangci-lint, tests included
	$(GO) vet -tags kind,outside ./...
	$(GOLANGCI) run ./...
	cd $(KUBERAY) && $(GO) vet . && $(GOLANGCI) run .
	cd $(LWS) && $(GO) vet . && $(GOLANGCI) run .
	cd $(ETCD) && $(GO) vet ./... && $(GOLANGCI) run ./...

# conda-forge's build saves compiling it.
$(GOLANGCI):
	@if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p '$(@D:/bin=)' -c conda-forge golangci-lint=$(GOLANGCI_VERSION); \
	else \
		GOBIN='$(@D)' $(GO) install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION); \
	fi
