RELEASES := $(TOOLS)/outside

.PHONY: rediscover fuzz-outside

rediscover: build ## Fuzz old releases of other people's operators for their known bugs (slow); ARGS names operators
	scenarios/outside/rediscover.sh bin/quorate '$(RELEASES)' '$(OUT)/rediscover' $(ARGS)

fuzz-outside: build ## Fuzz a release of one of them, as OPERATOR=lws@v0.10.0, for FUZZ_TIME (slow)
	scenarios/outside/run.sh bin/quorate '$(RELEASES)' '$(OPERATOR)' fuzz 'scenarios/outside/$(firstword $(subst @, ,$(OPERATOR)))/use' \
		--time $(FUZZ_TIME) --out '$(OUT)/$(OPERATOR)' $(ARGS)
