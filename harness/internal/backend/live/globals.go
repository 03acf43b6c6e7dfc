package live

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"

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
	token := rand.Text()
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := c.running.Load()
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		case p == nil:
			http.Error(w, errDied.Error(), http.StatusServiceUnavailable)
		default:
			(&httputil.ReverseProxy{
				Rewrite: func(r *httputil.ProxyRequest) {
					r.SetURL(c.base)
					r.Out.Header.Del("Authorization")
					r.Out.Header.Del("Accept-Encoding")
				},
				Transport: &transport{caller: &p.caller, next: c.http.Transport}, FlushInterval: -1, ErrorLog: discardLog,
			}).ServeHTTP(w, r)
		}
	}))
	proxy.Config.ErrorLog = discardLog
	proxy.StartTLS()

	const name = "quorate"
	path := filepath.Join(dir, "operator.kubeconfig")
	err = clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters: map[string]*clientcmdapi.Cluster{name: {
			Server:                   proxy.URL,
			CertificateAuthorityData: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw}),
		}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		CurrentContext: name,
	}, path)
	if err != nil {
		proxy.Close()
		return nil, err
	}
	restoreEnv := supervise.UseKubeconfig(path)
	return func() {
		restoreEnv()
		proxy.CloseClientConnections()
		proxy.Close()
	}, nil
}
