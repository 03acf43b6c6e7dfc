package expiry_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	policy "k8s.io/client-go/kubernetes/typed/policy/v1"
	"k8s.io/client-go/rest"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/internal/expiry"
)

func TestAnExpiredEvictionNeverReachesTheServerWhole(t *testing.T) {
	for _, http2 := range []bool{false, true} {
		g := NewWithT(t)
		var whole atomic.Int32
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if _, err := io.ReadAll(r.Body); err == nil && (r.ProtoMajor == 2) == http2 {
				whole.Add(1)
			}
		}))
		server.EnableHTTP2 = http2
		server.StartTLS()
		api := policy.NewForConfigOrDie(&rest.Config{Host: server.URL, Transport: server.Client().Transport, WrapTransport: core.WrapTransport})
		evict := func(ctx context.Context) error {
			return api.Evictions("data").Evict(ctx, &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "zk-0"}})
		}
		g.Expect(evict(expiry.Within(t.Context(), time.Hour))).To(Succeed())
		g.Expect(evict(expiry.Within(t.Context(), 0))).To(MatchError(expiry.ErrExpired))
		g.Expect(evict(t.Context())).To(Succeed())
		server.Close()
		g.Expect(whole.Load()).To(BeEquivalentTo(2))
	}
}
