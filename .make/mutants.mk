# Core's decision code.
MUTATED := $(filter-out %_test.go,$(wildcard core/decision/*.go core/drain/*.go core/internal/quorum/spare*.go))
SEED ?= 1
N ?= 300

.PHONY: mutants

mutants: ## Count how many of N mutants of core, drawn from SEED, an invariant fails (slow); ONLY picks some by file:line
	$(GO) run ./scenarios/internal/mutants --seed '$(SEED)' --n '$(N)' --only '$(ONLY)' --out '$(OUT)/mutants' $(ARGS) $(MUTATED)
