// Package ambient points what an operator can reach without its manager at the
// running simulation: global loggers and random sources, the kubeconfig, and the
// default HTTP transport and resolver. These belong to the process, so one
// simulation runs at a time, and this package alone keeps global state.
package ambient

import (
	"context"
	mathrand "math/rand"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	utilrand "k8s.io/apimachinery/pkg/util/rand"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/supervise"
)

// Target is the simulation that the globals lead to.
type Target struct {
	// API serves requests for APIAddress.
	API http.RoundTripper
	// Log is nil when nobody will read the lines.
	Log func(*kube.Log)
	// Refuse is told of any other use of the network.
	Refuse func(error)
}

var (
	exclusive sync.Mutex
	target    atomic.Pointer[Target]
	install   = sync.OnceValues(installOnce)
	logsOnce  sync.Once
)

// Enter is like Isolate, and also captures the global loggers and seeds the global random sources.
func Enter(seed int64) (leave func(), err error) {
	if leave, err = Isolate(); err != nil {
		return nil, err
	}
	logsOnce.Do(routeLogs)
	mathrand.Seed(seed) //nolint:staticcheck // wait.Jitter draws from the global source
	utilrand.Seed(seed)
	return leave, nil
}

// Isolate waits until no other simulation runs in the process, and then hides the user's kubeconfig until leave is called.
func Isolate() (leave func(), err error) {
	kubeconfig, err := install()
	if err != nil {
		return nil, err
	}
	exclusive.Lock()
	restoreEnv := supervise.UseKubeconfig(kubeconfig)
	return func() {
		target.Store(nil)
		restoreEnv()
		exclusive.Unlock()
	}, nil
}

// Aim sets the target until the simulation leaves.
func Aim(t *Target) { target.Store(t) }

func installOnce() (kubeconfig string, err error) {
	// Without this setting, seeding math/rand does nothing.
	if err := os.Setenv("GODEBUG", strings.TrimPrefix(os.Getenv("GODEBUG")+",randseednop=0", ",")); err != nil {
		return "", err
	}
	// The stock handlers include a rate limiter that remembers the wall clock,
	// and so would sleep for decades in a bubble.
	stock := utilruntime.ErrorHandlers
	utilruntime.ErrorHandlers = []utilruntime.ErrorHandler{func(ctx context.Context, err error, message string, pairs ...any) {
		if inBubble() {
			globalLogger().Error(err, message, pairs...)
			return
		}
		for _, handle := range stock {
			handle(ctx, err, message, pairs...)
		}
	}}
	routeNetwork()
	return writeKubeconfig()
}

// inBubble reports whether the caller is on virtual time, which has no monotonic reading.
func inBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore the reading
}

// current returns the simulation that the caller is part of, or nil.
func current() *Target {
	if !inBubble() {
		return nil
	}
	return target.Load()
}
