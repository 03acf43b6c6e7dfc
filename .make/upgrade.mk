# The release that this operator must be able to take over from.
RELEASE := a9184bf
RELEASED := .tools/released
MODULE := github.com/quorate-dev/quorate

.PHONY: test-upgrade

# The test is under testdata, so that no other command looks for the packages that this extracts.
test-upgrade: ## Stop the last release's operator after each of its writes, and let this one finish; needs git's history
	@git cat-file -e '$(RELEASE)^{commit}' || { echo 'The upgrade test needs commit $(RELEASE): run git fetch --unshallow.' >&2; exit 1; }
	rm -rf $(RELEASED) && mkdir -p $(RELEASED)
	git archive $(RELEASE) core | tar -x -C $(RELEASED)
	git archive --prefix machine/ $(RELEASE):scenarios/internal/machine | tar -x -C $(RELEASED)
	find $(RELEASED) -name '*.go' -exec sed -i.orig 's|"$(MODULE)/core|"$(MODULE)/$(RELEASED)/core|' {} +
	$(GO) test -count 1 -timeout 20m -ldflags '-s -w' ./scenarios/testdata/upgrade $(ARGS)
