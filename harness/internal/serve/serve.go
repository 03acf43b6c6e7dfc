// Package serve puts an API on loopback, for whoever can read its kubeconfig.
package serve

import (
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	certutil "k8s.io/client-go/util/cert"
)

const (
	loopback     = "127.0.0.1"
	unauthorized = `{"kind":"Status","apiVersion":"v1","status":"Failure","message":"Unauthorized","reason":"Unauthorized","code":401}`
)

// Server is an API being served.
type Server struct {
	// Kubeconfig is the path of a temporary file that only this user can read. The token is nowhere else.
	Kubeconfig string
	http       *http.Server
}

// Start serves on a free port, with a certificate and a token of its own. kubectl sends a token only over TLS. The
// kubeconfig is written to dir, or to the temporary folder if dir is empty.
func Start(dir string, api http.Handler) (*Server, error) {
	chain, key, err := certutil.GenerateSelfSignedCertKey(loopback, nil, nil)
	if err != nil {
		return nil, fmt.Errorf("making the server's certificate: %w", err)
	}
	certificate, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return nil, fmt.Errorf("loading the server's certificate: %w", err)
	}
	listener, err := tls.Listen("tcp", loopback+":0", &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12})
	if err != nil {
		return nil, fmt.Errorf("listening on loopback: %w", err)
	}
	token := rand.Text()
	path, err := writeKubeconfig(dir, &clientcmdapi.Cluster{Server: "https://" + listener.Addr().String(), CertificateAuthorityData: chain}, token)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("writing a kubeconfig: %w", err), listener.Close())
	}
	s := &Server{Kubeconfig: path, http: &http.Server{Handler: guarded(api, token), ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0)}}
	go func() { _ = s.http.Serve(listener) }() // It returns when the server is closed.
	return s, nil
}

func guarded(api http.Handler, token string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+token)) == 1 {
			api.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(http.StatusUnauthorized)
		_, _ = io.WriteString(w, unauthorized)
	})
}

func writeKubeconfig(dir string, cluster *clientcmdapi.Cluster, token string) (string, error) {
	const name = "quorate-replay"
	file, err := os.CreateTemp(dir, "quorate-*.kubeconfig")
	if err != nil {
		return "", err
	}
	err = errors.Join(file.Close(), clientcmd.WriteToFile(clientcmdapi.Config{
		CurrentContext: name, Contexts: map[string]*clientcmdapi.Context{name: {Cluster: name, AuthInfo: name}},
		Clusters: map[string]*clientcmdapi.Cluster{name: cluster}, AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
	}, file.Name()))
	if err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// Close ends every connection, and removes the kubeconfig.
func (s *Server) Close() error { return errors.Join(s.http.Close(), os.RemoveAll(s.Kubeconfig)) }
