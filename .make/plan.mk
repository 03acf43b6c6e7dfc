.PHONY: bench bench-plan

bench:: bench-plan

bench-plan: ## Measure `quorate plan` on 300 nodes and 10,000 pods, against the binary in QUORATE_TEST_RELEASED if that is set
	$(GO) test -ldflags '-s -w' ./harness/internal/plan -run '^$$' -bench Fleet -benchtime 1x -timeout 1h
