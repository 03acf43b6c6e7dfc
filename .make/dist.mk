PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= dist
SHA256 = $(shell command -v sha256sum || echo shasum -a 256)
# The install file, the chart and the image archive all name this image. A tag cannot hold a plus sign.
DIST_IMG = $(if $(filter $(DEFAULT_IMG),$(IMG)),$(DEFAULT_IMG:%:dev=%):$(subst +,_,$(VERSION)),$(IMG))

.PHONY: dist
dist: envtest-tools ## Build versioned archives, the operator's image, chart and install file, and their checksums under dist/
	@set -e; out='$(DIST)/$(VERSION)'; mkdir -p "$$out"; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	$(MAKE) --no-print-directory install-file chart oci-image VERSION='$(VERSION)' IMG='$(DIST_IMG)' DIST="$$stage"; \
	cp "$$stage/install.yaml" "$$stage/quorate-$(CHART_VERSION).tgz" "$$out/"; \
	cp "$$stage/quorate-operator.oci.tar" "$$out/quorate-operator_$(VERSION).oci.tar"; \
	for platform in $(PLATFORMS); do \
		name='quorate_$(VERSION)'_$$(echo $$platform | tr / _); echo "$$out/$$name.tar.gz"; mkdir "$$stage/$$name"; \
		GOOS=$${platform%/*} GOARCH=$${platform#*/} $(GO) build -ldflags '-s -w $(VERSION_FLAG)' -o "$$stage/$$name/" ./cmd/quorate ./cmd/kubectl-quorate; \
		cp -R README.md CHANGELOG.md docs "$$stage/$$name/"; \
		mkdir "$$stage/$$name/core"; cp -R core/examples "$$stage/$$name/core/"; \
		tar -C "$$stage" -czf "$$out/$$name.tar.gz" "$$name"; \
	done; \
	cd "$$out" && $(SHA256) *.tar.gz *.tgz *.oci.tar install.yaml > SHA256SUMS
