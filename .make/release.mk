# The last release, which this version must take over from, and is measured against.
RELEASE := a9184bf
RELEASED_TREE := $(TOOLS)/released-tree

.PHONY: release-commit released-tree released-command

release-commit:
	@git cat-file -e '$(RELEASE)^{commit}' || { echo 'This needs commit $(RELEASE): run git fetch --unshallow.' >&2; exit 1; }

released-tree: release-commit
	rm -rf '$(RELEASED_TREE)' && mkdir -p '$(RELEASED_TREE)'
	git archive $(RELEASE) | tar -x -C '$(RELEASED_TREE)'

released-command: released-tree
	$(MAKE) -C '$(RELEASED_TREE)' build VERSION=$(RELEASE)
