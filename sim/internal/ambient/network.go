package ambient

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"

	"github.com/quorate-dev/quorate/sim/kube"
)

const apiHost = "simulator.quorate.invalid"

// APIAddress is the simulated API server's. It resolves nowhere.
const APIAddress = "http://" + apiHost

// client-go uses the default transport for a plain HTTP server, which is how
// ctrl.GetConfig leads to the simulation.
const kubeconfig = `apiVersion: v1
kind: Config
clusters: [{name: simulator, cluster: {server: "` + APIAddress + `"}}]
contexts: [{name: simulator, context: {cluster: simulator}}]
current-context: simulator
`

// routeNetwork changes nothing for goroutines outside a simulation.
func routeNetwork() {
	stock, ok := http.DefaultTransport.(*http.Transport)
	if !ok {
		http.DefaultTransport = router{http.DefaultTransport}
		return
	}
	// Programs assert that it is an *http.Transport and clone it, so it must stay one. A clone keeps the dialer.
	t := stock.Clone()
	t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if sim := current(); sim != nil {
			return nil, sim.refuse("a connection to " + address)
		}
		if stock.DialContext == nil {
			return new(net.Dialer).DialContext(ctx, network, address)
		}
		return stock.DialContext(ctx, network, address)
	}
	t.RegisterProtocol("http", router{})
	http.DefaultTransport = t
}

type router struct{ outside http.RoundTripper }

func (r router) RoundTrip(req *http.Request) (*http.Response, error) {
	switch sim := current(); {
	case sim != nil && req.URL.Host == apiHost:
		return sim.API.RoundTrip(req)
	case sim != nil:
		return nil, sim.refuse(req.Method + " " + req.URL.Redacted())
	case r.outside != nil:
		return r.outside.RoundTrip(req)
	}
	return nil, http.ErrSkipAltProtocol
}

func (t *Target) refuse(what string) error {
	err := kube.NotModelled("the network call %s", what)
	t.Refuse(err)
	return err
}

// writeKubeconfig keeps one file for all runs, since a process cannot reliably remove its own when it ends.
func writeKubeconfig() (string, error) {
	if dir, err := os.UserCacheDir(); err == nil {
		path := filepath.Join(dir, "quorate", "simulator.kubeconfig")
		if data, err := os.ReadFile(path); err == nil && string(data) == kubeconfig {
			return path, nil
		}
		if os.MkdirAll(filepath.Dir(path), 0o700) == nil {
			if temp, err := writeTemp(filepath.Dir(path)); err == nil && os.Rename(temp, path) == nil {
				return path, nil
			}
		}
	}
	path, err := writeTemp("")
	if err != nil {
		return "", fmt.Errorf("writing the kubeconfig that hides yours from the operator: %w", err)
	}
	return path, nil
}

func writeTemp(dir string) (string, error) {
	f, err := os.CreateTemp(dir, "quorate-*.kubeconfig")
	if err != nil {
		return "", err
	}
	_, err = f.WriteString(kubeconfig)
	return f.Name(), errors.Join(err, f.Close())
}
