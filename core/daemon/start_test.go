package daemon

import (
	"context"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// filling is a manager whose caches fill when the test says so.
type filling struct {
	manager.Manager
	runnable manager.Runnable
	killed   chan struct{}
	stopped  bool
}

func (m *filling) Add(r manager.Runnable) error {
	m.runnable = r
	return nil
}

func (m *filling) Start(ctx context.Context) error {
	select {
	case <-ctx.Done():
		m.stopped = true
	case <-m.killed:
	}
	return nil
}

func TestAManagerIsStoppedOnlyOnceItsCachesHaveFilled(t *testing.T) {
	for _, filled := range []bool{false, true} {
		synctest.Test(t, func(t *testing.T) {
			g, mgr, done := NewWithT(t), &filling{killed: make(chan struct{})}, make(chan error)
			defer close(mgr.killed)
			ctx, terminate := context.WithCancel(t.Context())
			go func() { done <- start(ctx, mgr) }()
			if synctest.Wait(); filled {
				g.Expect(mgr.runnable.Start(ctx)).To(Succeed())
			}
			terminate()
			g.Expect(<-done).To(Succeed())
			synctest.Wait()
			g.Expect(mgr.stopped).To(Equal(filled))
		})
	}
}
