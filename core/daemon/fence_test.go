package daemon

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordination "k8s.io/client-go/kubernetes/typed/coordination/v1"
	core "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// server reads each request, and answers with a status.
type server struct{ status *int }

func (s server) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Body != nil {
		if _, err := io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	return &http.Response{StatusCode: *s.status, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader("{}"))}, nil
}

func TestOnlyARecentRenewalLetsAWriteOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, status := NewWithT(t), http.StatusOK
		config := &rest.Config{Host: "http://server.invalid", QPS: -1, Transport: newFence(25 * time.Second).wrap(server{&status})}
		nodes, named := core.NewForConfigOrDie(config).Nodes(), metav1.ObjectMeta{Name: "a"}
		write := func() error {
			_, err := nodes.Update(t.Context(), &corev1.Node{ObjectMeta: named}, metav1.UpdateOptions{})
			return err
		}
		hold := func(holder string, answer int) {
			status = answer
			lease := &coordinationv1.Lease{ObjectMeta: named, Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder}}
			_, _ = coordination.NewForConfigOrDie(config).Leases("a").Update(t.Context(), lease, metav1.UpdateOptions{})
			status = http.StatusOK
		}
		g.Expect(write()).To(MatchError(errNotLeader))
		hold("me", http.StatusOK)
		time.Sleep(14 * time.Second)
		g.Expect(write()).To(Succeed())
		hold("me", http.StatusConflict)
		time.Sleep(time.Second)
		g.Expect(write()).To(MatchError(errNotLeader))
		g.Expect(nodes.Get(t.Context(), "a", metav1.GetOptions{})).Error().NotTo(HaveOccurred())
		hold("me", http.StatusOK)
		g.Expect(write()).To(Succeed())
		hold("", http.StatusOK)
		g.Expect(write()).To(MatchError(errNotLeader))
	})
}
