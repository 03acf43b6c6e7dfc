package supervise

import (
	"bufio"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/pki"
)

func (c container) Probe(probe *corev1.Probe, done func(error)) {
	finish := func(err error) {
		if !c.ended {
			if err != nil || probe == c.failedProbe {
				c.probeErr, c.failedProbe = err, probe
			}
			done(err)
		}
	}
	var port intstr.IntOrString
	use := func(net.Conn) error { return nil }
	switch {
	case c.process == nil:
		return
	case probe.HTTPGet != nil:
		port, use = probe.HTTPGet.Port, func(conn net.Conn) error { return get(conn, probe.HTTPGet) }
	case probe.TCPSocket != nil:
		port = probe.TCPSocket.Port
	case probe.GRPC != nil:
		c.pods.host.Note(kube.GapNote + "a gRPC probe only checks that the port is open.")
		port = intstr.FromInt32(probe.GRPC.Port)
	default:
		c.pods.host.Note(kube.GapNote + "an exec probe is not run, and succeeds.")
		c.pods.host.Clock.After(0, func() { finish(nil) })
		return
	}
	number := port.IntValue()
	for _, p := range c.Container.Ports {
		if p.Name != "" && p.Name == port.StrVal {
			number = int(p.ContainerPort)
		}
	}
	c.process.Dial(uint16(number), time.Duration(max(probe.TimeoutSeconds, 1))*time.Second, use, finish)
}

func get(conn net.Conn, action *corev1.HTTPGetAction) error {
	request, err := http.NewRequest(http.MethodGet, "http://"+conn.RemoteAddr().String()+"/"+strings.TrimPrefix(action.Path, "/"), nil)
	if err != nil {
		return err
	}
	request.Close, request.Header = true, http.Header{"User-Agent": {"kube-probe/1.34"}, "Accept": {"*/*"}}
	for _, h := range action.HTTPHeaders {
		if request.Header.Set(h.Name, h.Value); strings.EqualFold(h.Name, "Host") {
			request.Host = h.Value
		}
	}
	if action.Scheme == corev1.URISchemeHTTPS {
		// A kubelet does not check the certificate either.
		conn = tls.Client(conn, &tls.Config{InsecureSkipVerify: true, CurvePreferences: pki.Curves()})
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	response, err := http.ReadResponse(bufio.NewReaderSize(conn, 512), request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode < http.StatusOK || response.StatusCode >= http.StatusBadRequest {
		return fmt.Errorf("GET %s answered %d", request.URL.Path, response.StatusCode)
	}
	return nil
}
