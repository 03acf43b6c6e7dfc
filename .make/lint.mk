GOLANGCI_VERSION := 2.12.2
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)/bin/golangci-lint

# Cached findings name files by their full path. In a cache that checkouts share, one would get another's,
# without the nolint comments that excuse them.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/golangci-cache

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
