HELM_VERSION ?= 4.2.0
HELM := $(TOOLS)/helm-$(HELM_VERSION)/bin/helm
# A chart's version must be a semantic one, which a bare commit is not.
CHART_VERSION = $(shell echo '$(VERSION)' | sed -E -e 's/^v?([0-9]+\.[0-9]+\.[0-9]+([-+].*)?)$$/\1/' -e t -e 's/^/0.0.0-build-/')
IMG_TAG = $(lastword $(subst :, ,$(IMG)))

.PHONY: helm chart test-chart

test: helm

# The tests find it by a path that has no version.
helm: $(HELM) ## Install Helm as .tools/helm/bin/helm
	@ln -sfn 'helm-$(HELM_VERSION)' '$(TOOLS)/helm'

# conda-forge's build saves compiling it.
$(HELM):
	@if command -v micromamba >/dev/null; then \
		micromamba create -q -y -p '$(@D:/bin=)' -c conda-forge kubernetes-helm=$(HELM_VERSION); \
	else \
		GOBIN='$(@D)' $(GO) install helm.sh/helm/v$(firstword $(subst ., ,$(HELM_VERSION)))/cmd/helm@v$(HELM_VERSION); \
	fi

# The copy has files in place of the links, and IMG as its default image.
chart: $(HELM) ## Package the Helm chart, with IMG, as dist/quorate-VERSION.tgz
	@echo '$(IMG)' | grep -Eq '^[A-Za-z0-9._/:-]+:[A-Za-z0-9._-]+$$' || { echo "'$(IMG)' is not an image name with a tag." >&2; exit 2; }
	rm -rf '$(DIST)/chart' && mkdir -p '$(DIST)' && cp -RL core/deploy/chart '$(DIST)/chart'
	sed 's|repository: $(DEFAULT_IMG:%:dev=%)$$|repository: $(IMG:%:$(IMG_TAG)=%)|' core/deploy/chart/values.yaml >'$(DIST)/chart/values.yaml'
	'$(HELM)' package '$(DIST)/chart' --version '$(CHART_VERSION)' --app-version '$(IMG_TAG)' --destination '$(DIST)'
	rm -r '$(DIST)/chart'

test-chart: helm envtest-tools ## Run only the chart's tests that need no nodes; HELM_VERSION picks another Helm
	$(GO) test -count 1 -ldflags '-s -w' ./harness/internal/shipped -ginkgo.label-filter chart $(ARGS)
