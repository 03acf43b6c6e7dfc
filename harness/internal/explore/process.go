package explore

import (
	"context"
	"fmt"
	"os/exec"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/engine"
	"github.com/quorate-dev/quorate/internal/child"
)

// Serve is the main loop of a worker process.
func Serve(registry *engine.Registry) error { return child.Serve(InProcess(registry).do) }

// Process returns a worker that runs in a child process. The command must call Serve. A child that dies, or does not answer
// within the timeout, is replaced.
func Process(command func() *exec.Cmd, timeout time.Duration) Worker {
	return &process{Worker: child.Worker[task, reply]{Command: command}, timeout: timeout}
}

type process struct {
	child.Worker[task, reply]
	timeout time.Duration
}

func (p *process) do(ctx context.Context, t task) (*reply, error) {
	var lost error
	// Try twice, since the run may not be why the child died: the kernel or a person can kill a process too.
	for try := range 2 {
		if err := p.Start(ctx); err != nil {
			return nil, fmt.Errorf("starting a worker: %w", err)
		}
		var r *reply
		if r, lost = p.Do(ctx, t, p.timeout); lost == nil {
			if r.repeated = try > 0; r.Stuck {
				p.Close()
			}
			return r, nil
		} else if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	r := noVerdict(lost.Error())
	r.Stuck = true
	return r, nil
}
