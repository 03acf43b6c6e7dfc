package live

import (
	"net/http"
	"net/http/httputil"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/quorate-dev/quorate/harness/internal/serve"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// The environment and the global loggers belong to the process, so only one run at a time may use them.
var (
	exclusive sync.Mutex
	silence   = sync.OnceFunc(func() {
		// controller-runtime keeps the first logger that it is given, so a test suite's own stays.
		logf.SetLogger(logr.Discard())
		klog.SetLogger(logr.Discard())
	})
)

func lockGlobals() (release func()) {
	silence()
	exclusive.Lock()
	return exclusive.Unlock
}

// divertKubeconfig points KUBECONFIG at a proxy to the running operator's transport. An operator that loads its
// own configuration then cannot reach the user's cluster, and its calls are still recorded.
func (c *cluster) divertKubeconfig(dir string) (restore func(), err error) {
	proxy, err := serve.Start(dir, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := c.running.Load()
		if p == nil {
			http.Error(w, errDied.Error(), http.StatusServiceUnavailable)
			return
		}
		(&httputil.ReverseProxy{
			Rewrite: func(r *httputil.ProxyRequest) {
				r.SetURL(c.base)
				r.Out.Header.Del("Authorization")
				r.Out.Header.Del("Accept-Encoding")
			},
			Transport: &transport{caller: &p.caller, next: c.http.Transport}, FlushInterval: -1, ErrorLog: discardLog,
		}).ServeHTTP(w, r)
	}))
	if err != nil {
		return nil, err
	}
	restoreEnv := supervise.UseKubeconfig(proxy.Kubeconfig)
	return func() {
		restoreEnv()
		_ = proxy.Close() // The backend removes dir in any case.
	}, nil
}
