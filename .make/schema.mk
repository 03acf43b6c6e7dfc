PARSER_FUZZ_TIME ?= 1m

.PHONY: schema fuzz-parsers

# `make test` fails when the schema is out of date.
generate: schema
schema: ## Regenerate the JSON Schemas of scenario files and of quorate.yaml
	$(GO) test ./harness/scenario -run TestSchema -update

fuzz-parsers: ## Fuzz the readers of scenarios and manifests, each for PARSER_FUZZ_TIME
	$(GO) test ./harness/scenario -run '^$$' -fuzz FuzzParse -fuzztime $(PARSER_FUZZ_TIME)
	$(GO) test ./harness/scenario -run '^$$' -fuzz FuzzManifest -fuzztime $(PARSER_FUZZ_TIME)
