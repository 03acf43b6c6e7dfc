.PHONY: bench bench-plan

bench:: bench-plan

bench-plan: released-command ## Measure `quorate plan` on 300 nodes and 10,000 pods, against the last release
	$(GO) test -ldflags '-s -w' ./harness/internal/plan -run '^$$' -bench Fleet -benchtime 1x -timeout 1h
