package core

import (
	"net/http"
	"strings"

	"github.com/quorate-dev/quorate/core/internal/expiry"
)

// WrapTransport is for the Wrap method of a manager's rest.Config. It keeps client-go from retrying an
// eviction by itself, as it does for 100 s while a budget is "still being processed". No other node would
// move meanwhile, and the quorum check would go stale. It also refuses to send an eviction whose check has
// expired, as when the process was frozen after the check.
func WrapTransport(next http.RoundTripper) http.RoundTripper { return evictOnce{next} }

type evictOnce struct{ next http.RoundTripper }

func (t evictOnce) RoundTrip(req *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(expiry.Guard(req))
	if err == nil && req.Method == http.MethodPost && strings.HasSuffix(req.URL.Path, "/eviction") {
		response.Header.Del("Retry-After")
	}
	return response, err
}

// WrappedRoundTripper lets client-go reach the connections beneath.
func (t evictOnce) WrappedRoundTripper() http.RoundTripper { return t.next }
