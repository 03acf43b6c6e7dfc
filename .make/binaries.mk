OUTSIDE = $(GO) test -tags outside -count 1 -timeout 2h -ldflags '-s -w' ./harness/internal/outside
CORE_BINARY := scenarios/examples/binaries/core

.PHONY: test-binaries test-core-binary bench-binary bench-binary-envtest

test-binaries: envtest-tools ## Run KubeRay's, LeaderWorkerSet's and our own binaries: as on envtest, and one digest for a seed (slow)
	$(OUTSIDE) -v -skip 'OraclesAgree|OneDigest/etcd' $(ARGS)

test-core-binary: build ## Run the library and 2,000 fuzz runs on the operator as it is shipped (slow)
	bin/quorate run --operator $(CORE_BINARY) --out '$(OUT)/core-binary'
	bin/quorate run $(CORE_BINARY)/failover --operator $(CORE_BINARY) --out '$(OUT)/core-binary-failover'
	bin/quorate fuzz --operator $(CORE_BINARY) --runs 2000 --out '$(OUT)/core-binary-fuzz' $(ARGS)

# The first run builds, on all cores.
bench-binary: ## Time ten minutes of KubeRay's binary on one core (Linux)
	$(OUTSIDE) -run '^$$' -bench KubeRay -benchtime 1x >/dev/null
	taskset -c 0 $(OUTSIDE) -run '^$$' -bench KubeRay -benchtime 20x

bench-binary-envtest: envtest-tools ## Time one scenario of KubeRay's binary in the simulator and on envtest (Linux, slow)
	$(OUTSIDE) -run '^$$' -bench AgainstEnvtest -benchtime 1x

bench:: bench-binary-envtest
