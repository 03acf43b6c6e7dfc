package controlplane

import (
	"fmt"
	"os"
)

// egress routes the API server's calls to Services through a socket that is never made. No pod runs here,
// so an install file's webhook or APIService would otherwise be called at whatever has its cluster IP.
const egress = `apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
- name: cluster
  connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: %q}}}
`

const egressFile = "egress.yaml"

func (y *yard) closeEgress() error {
	return os.WriteFile(y.path(egressFile), fmt.Appendf(nil, egress, y.path("no-pod-network")), 0o600)
}
