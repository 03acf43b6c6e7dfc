package controlplane

import (
	"fmt"
	"os"
)

// The API server's calls to Services go through a socket. An install file's webhook
// or APIService would otherwise be called at whatever has its cluster IP.
const (
	egressHead = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
`
	egressSelection = `- name: %s
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`
	egressFile, egressSocket = "egress.yaml", "pods"
)

// Egress is the path of the Unix socket to which the API server sends an HTTP CONNECT
// for each connection to a Service, pod or node. They fail while nothing listens there.
func (p *ControlPlane) Egress() string { return p.workspace.path(egressSocket) }

func (w *workspace) divertEgress(urlsToo bool) error {
	config := fmt.Appendf([]byte(egressHead), egressSelection, "cluster", w.path(egressSocket))
	if urlsToo {
		config = fmt.Appendf(config, egressSelection, "controlplane", w.path(egressSocket))
	}
	return os.WriteFile(w.path(egressFile), config, 0o600)
}
