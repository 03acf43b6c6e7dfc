package supervise

import "os"

// UseKubeconfig makes an operator in this process load the kubeconfig at path, until restore is called.
func UseKubeconfig(path string) (restore func()) {
	// With KUBECONFIG set, controller-runtime tries neither the home folder nor a pod's service
	// account. rest.InClusterConfig ignores KUBECONFIG, but needs the other variable.
	restoreConfig, restoreHost := setenv("KUBECONFIG", path), setenv("KUBERNETES_SERVICE_HOST", "")
	return func() {
		restoreConfig()
		restoreHost()
	}
}

func setenv(name, value string) (restore func()) {
	old, had := os.LookupEnv(name)
	if had || value != "" {
		_ = os.Setenv(name, value)
	}
	if had {
		return func() { _ = os.Setenv(name, old) }
	}
	return func() { _ = os.Unsetenv(name) }
}
