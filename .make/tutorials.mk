.PHONY: test-tutorials

test-tutorials: ## Run every command of the tutorials, from this platform's archive and from go install of HEAD (slow)
	$(MAKE) --no-print-directory dist VERSION='$(VERSION)' PLATFORMS="$$($(GO) env GOOS)/$$($(GO) env GOARCH)"
	QUORATE_DIST='$(abspath $(DIST))/$(VERSION)' $(GO) test -tags outside -count 1 -timeout 1h -ldflags '-s -w' ./scenarios -v -run TestTutorials $(ARGS)
