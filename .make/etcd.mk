ETCD := scenarios/examples/etcd

.PHONY: etcd test-etcd bench-etcd

etcd: build ## Reboot a node during a restart of real etcd, with core and with no-precondition
	bin/quorate run $(ETCD)/scenarios/restart-during-reboot.yaml --operator $(ETCD) --out '$(OUT)/etcd' $(ARGS)

test-etcd: ## Compare QuorumSafety with what etcd's clients saw, and repeat a seed 50 times (slow)
	$(OUTSIDE) -v -run 'OraclesAgree|OneDigest/etcd' -repeats 50 -seed 9501 $(ARGS)

# The first run builds, on all cores.
bench-etcd: ## Time three members of etcd and a client on one core (Linux)
	$(OUTSIDE) -run '^$$' -bench Etcd -benchtime 1x >/dev/null
	taskset -c 0 $(OUTSIDE) -run '^$$' -bench Etcd -benchtime 5x
