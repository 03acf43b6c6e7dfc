package live

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// relay stands between one of the operator's watches and the server.
type relay struct {
	*io.PipeReader
	stop context.CancelFunc

	caller *caller
	kind   schema.GroupKind
	// heldUntil is when a stale cache may catch up.
	heldUntil time.Time
	backlog   []heldEvent
	// gap is set once a broken watch has dropped a change.
	gap bool
}

type heldEvent struct {
	metav1.WatchEvent
	at time.Time
}

func (e heldEvent) isChange() bool { return e.Type != string(watch.Bookmark) }

func (p *caller) relay(ctx context.Context, kind schema.GroupKind, upstream io.ReadCloser) io.ReadCloser {
	ctx, stop := context.WithCancel(ctx)
	reader, writer := io.Pipe()
	r := &relay{PipeReader: reader, stop: stop, caller: p, kind: kind, heldUntil: p.view().until}
	arrivals := make(chan heldEvent)
	go func() {
		defer close(arrivals)
		for stream := json.NewDecoder(upstream); ; {
			var e heldEvent
			if stream.Decode(&e.WatchEvent) != nil {
				return
			}
			e.at = time.Now()
			select {
			case arrivals <- e:
			case <-ctx.Done():
				return
			}
		}
	}()
	go func() {
		r.run(ctx, arrivals, json.NewEncoder(writer))
		stop()
		_, _ = writer.Close(), upstream.Close()
	}()
	return r
}

// Close ends the watch.
func (r *relay) Close() error {
	r.stop()
	return r.PipeReader.Close()
}

func (r *relay) run(ctx context.Context, arrivals <-chan heldEvent, out *json.Encoder) {
	for !r.caller.dead() {
		holding := slices.ContainsFunc(r.backlog, heldEvent.isChange)
		lag, broken, changed := r.caller.cluster.watchFaults.on(r.kind, holding)
		var due <-chan time.Time
		switch {
		case broken:
			r.gap, r.backlog = r.gap || holding, nil
		case r.gap:
			// An informer answers this with a fresh list.
			expired := refuse(apierrors.NewResourceExpired("the watch was broken"))
			_ = out.Encode(metav1.WatchEvent{Type: string(watch.Error), Object: runtime.RawExtension{Raw: expired.body}})
			return
		case len(r.backlog) > 0:
			wait := max(time.Until(r.backlog[0].at.Add(lag)), time.Until(r.heldUntil))
			if wait <= 0 {
				if out.Encode(r.backlog[0].WatchEvent) != nil {
					return
				}
				r.backlog = r.backlog[1:]
				continue
			}
			due = time.After(wait)
		case arrivals == nil:
			return
		}
		select {
		case e, open := <-arrivals:
			if open {
				r.backlog = append(r.backlog, e)
			} else {
				arrivals = nil
			}
		case <-due:
		case <-changed:
		case <-r.caller.life.Done():
		case <-ctx.Done():
			return
		}
	}
}
