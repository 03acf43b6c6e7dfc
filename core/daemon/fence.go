package daemon

import (
	"errors"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/core/internal/expiry"
)

var errNotLeader = errors.New("the write was not sent, because this replica may no longer be the leader")

// fence stops a leader's writes before its Lease can pass to another. Leader election alone does not:
// a process that was frozen, or cut off, works on until its next attempts to renew have failed.
type fence struct {
	// validity is how long a renewal lets it write.
	validity time.Duration
	until    atomic.Pointer[time.Time]
}

func newFence(lease time.Duration) *fence {
	f := &fence{validity: lease * 3 / 5}
	f.until.Store(&time.Time{})
	return f
}

func (f *fence) wrap(next http.RoundTripper) http.RoundTripper { return fenced{f, next} }

type fenced struct {
	*fence
	next http.RoundTripper
}

func (f fenced) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case req.Method == http.MethodGet:
		return f.next.RoundTrip(req)
	case !strings.Contains(req.URL.Path, "/apis/coordination.k8s.io/"):
		return f.next.RoundTrip(expiry.Before(req, *f.until.Load(), errNotLeader))
	}
	// The operator writes no Lease but its own. Others count its time from when they see the write, which is later.
	until := time.Now().Add(f.validity)
	if releases(req) {
		until = time.Time{}
		f.until.Store(&until)
	}
	response, err := f.next.RoundTrip(req)
	if err == nil && response.StatusCode < http.StatusMultipleChoices {
		f.until.Store(&until)
	}
	return response, err
}

// releases reports whether a write to the Lease gives it up, after which another may take it at once.
func releases(req *http.Request) bool {
	body, err := req.GetBody()
	if err != nil {
		return true
	}
	data, _ := io.ReadAll(body) // What cannot be read does not decode either.
	var lease coordinationv1.Lease
	return runtime.DecodeInto(scheme.Codecs.UniversalDeserializer(), data, &lease) != nil || ptr.Deref(lease.Spec.HolderIdentity, "") == ""
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (f fenced) WrappedRoundTripper() http.RoundTripper { return f.next }

// sendTimeout is how long a write may be on its way. The kernel would otherwise go on
// sending it for minutes, and a server may carry out a request whose client has given up.
const sendTimeout = 5 * time.Second

func newDialer() *net.Dialer {
	return &net.Dialer{Timeout: 30 * time.Second, KeepAlive: 30 * time.Second, Control: limitRetransmission}
}
