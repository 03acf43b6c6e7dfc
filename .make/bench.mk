BENCH_RUNS ?= 1000

export QUORATE_TEST_RELEASED = $(RELEASED_TREE)/bin/quorate

.PHONY: bench

# Other files add their own measurements with `bench::`.
bench:: build released-command ## Measure speed and memory
	@for workers in 1 2; do \
		printf 'fuzz, --workers %s: ' $$workers; \
		bin/quorate fuzz --seed 1 --runs $(BENCH_RUNS) --workers $$workers --out '$(OUT)/bench' | grep 'Report:' || exit 1; \
	done
	$(GO) test ./harness/scenario -run '^$$' -bench ReadDump -benchtime 1x
	GOMAXPROCS=1 $(GO) test -ldflags '-s -w' ./harness/internal/speed -run '^$$' -bench 'Examples|Shares|Fleet1000' -benchtime 1x -timeout 1h
	GOMAXPROCS=1 $(GO) test -ldflags '-s -w' ./harness/internal/speed -run '^$$' -bench Settled -benchtime 50x
	$(GO) test -ldflags '-s -w' ./harness/internal/speed -run '^$$' -bench AgainstRelease -benchtime 5x

.PHONY: bench-fleet
bench-fleet: ## Roll a reboot over 5,000 nodes and 150,000 pods (slow)
	$(GO) test -ldflags '-s -w' ./harness/internal/speed -run '^$$' -bench Fleet5000 -benchtime 1x -timeout 2h

.PHONY: bench-operator
bench-operator: envtest-tools ## Measure the operator's memory on envtest with 1,000 nodes and 10,000 pods (Linux)
	$(GO) test -ldflags '-s -w' ./harness/internal/shipped -run '^$$' -bench OperatorMemory -benchtime 1x -timeout 1h
