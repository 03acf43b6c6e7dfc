package live

import (
	"crypto/rand"
	"crypto/subtle"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-logr/logr"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/klog/v2"
	logf "sigs.k8s.io/controller-runtime/pkg/log"
)

// The environment and the global loggers belong to the process, so its runs take turns.
var (
	turn    sync.Mutex
	silence = sync.OnceFunc(func() {
		// controller-runtime keeps the first logger that it is given, so a test suite's own stays.
		logf.SetLogger(logr.Discard())
		klog.SetLogger(logr.Discard())
	})
)

func takeTurn() (release func()) {
	silence()
	turn.Lock()
	return turn.Unlock
}

// divertKubeconfig points KUBECONFIG at a proxy to the running operator's
// transport. An operator that loads its own config then cannot reach the user's
// cluster, and its calls are still seen as its own.
func (c *cluster) divertKubeconfig(dir string) (restore func(), err error) {
	token := rand.Text()
	proxy := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		p := c.running.Load()
		switch {
		case subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) != 1:
			http.Error(w, "Unauthorized", http.StatusUnauthorized)
		case p == nil:
			http.Error(w, errVoid.Error(), http.StatusServiceUnavailable)
		default:
			(&httputil.ReverseProxy{
				Rewrite: func(r *httputil.ProxyRequest) {
					r.SetURL(c.base)
					r.Out.Header.Del("Authorization")
					r.Out.Header.Del("Accept-Encoding")
				},
				Transport: &transport{caller: &p.caller, next: c.http.Transport}, FlushInterval: -1, ErrorLog: quiet,
			}).ServeHTTP(w, r)
		}
	}))
	proxy.Config.ErrorLog = quiet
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
	// rest.InClusterConfig ignores KUBECONFIG, and needs the other variable.
	restoreConfig, restoreHost := setenv("KUBECONFIG", path), setenv("KUBERNETES_SERVICE_HOST", "")
	return func() {
		restoreConfig()
		restoreHost()
		proxy.CloseClientConnections()
		proxy.Close()
	}, nil
}

func setenv(name, value string) (restore func()) {
	old, had := os.LookupEnv(name)
	_ = os.Setenv(name, value)
	if had {
		return func() { _ = os.Setenv(name, old) }
	}
	return func() { _ = os.Unsetenv(name) }
}
