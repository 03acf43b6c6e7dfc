package daemon

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// start runs a manager until ctx ends. A manager that is stopped before its caches have synced
// never returns. It has done nothing by then, so start returns without it.
func start(ctx context.Context, mgr manager.Manager) error {
	filled := make(cachesSynced)
	if err := mgr.Add(filled); err != nil {
		return err
	}
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	done := make(chan error, 2)
	go func() { done <- mgr.Start(running) }()
	defer context.AfterFunc(ctx, func() {
		select {
		case <-filled:
			stop()
		default:
			done <- nil
		}
	})()
	return <-done
}

// cachesSynced is closed on every replica, when its caches have filled.
type cachesSynced chan struct{}

func (cachesSynced) NeedLeaderElection() bool { return false }

func (c cachesSynced) Start(context.Context) error {
	close(c)
	return nil
}
