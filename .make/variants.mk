.PHONY: variants

variants: build ## Fuzz for each known-bad variant from five seeds, and print what each search took
	scenarios/find-variants.sh bin/quorate '$(OUT)/variants' $(ARGS)
