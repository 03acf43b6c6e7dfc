// Package stub answers an operator's calls to its workload, whose images do not run.
// Nothing here starts a goroutine or reads a clock, so the same bytes always get the same answer.
package stub

import (
	"io"
	"net"
	"net/http"

	corev1 "k8s.io/api/core/v1"
)

// Stub is one entry of the stubs in an operator's description.
type Stub struct{}

// Set is an operator's stubs. The first that matches a call answers it.
type Set []Stub

// Knows reports whether a stub's URL fits a host outside the cluster.
func (s Set) Knows(host string) bool { return false }

// Listens reports whether a stub's URL fits a port.
func (s Set) Listens(port uint16) bool { return false }

// Serve answers HTTP, plain or over TLS, until the connection ends or a request has no stub. It then
// describes that request, as in "GET http://db:80/ready". The address is the one that was dialled.
func (s Set) Serve(conn net.Conn, address net.IP) (unanswered string) { return "" }

// Exec answers a request for a pod's exec subresource, on the connection that it came by, which
// is then spent. If no stub fits, it refuses the request and describes it, as in "exec of `ls` in pod db-0".
func (s Set) Exec(request *http.Request, pod *corev1.Pod, conn io.ReadWriter) (unanswered string) {
	return ""
}
