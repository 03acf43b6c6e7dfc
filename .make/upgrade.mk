RELEASED := .tools/released
MODULE := github.com/quorate-dev/quorate

.PHONY: test-upgrade

# The test is under testdata, so that no other command looks for the packages that this extracts.
test-upgrade: release-commit ## Stop the last release's operator after each of its writes, and let this one finish; needs git's history
	rm -rf $(RELEASED) && mkdir -p $(RELEASED)
	git archive $(RELEASE) core | tar -x -C $(RELEASED)
	git archive --prefix machine/ $(RELEASE):scenarios/internal/machine | tar -x -C $(RELEASED)
	find $(RELEASED) -name '*.go' -exec sed -i.orig 's|"$(MODULE)/core|"$(MODULE)/$(RELEASED)/core|' {} +
	$(GO) test -count 1 -timeout 20m -ldflags '-s -w' ./scenarios/testdata/upgrade $(ARGS)
