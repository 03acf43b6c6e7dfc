KUBERAY := scenarios/examples/kuberay
LWS := scenarios/examples/lws

.PHONY: test-kuberay test-lws
test-kuberay: envtest-tools ## Run KubeRay on the simulator and on envtest, and compare the endings
	cd $(KUBERAY) && $(GO) test -timeout 20m -ldflags '-s -w' .

test-lws: envtest-tools ## Run LeaderWorkerSet on the simulator, beside its own install file
	cd $(LWS) && $(GO) test -ldflags '-s -w' .
