package nodehost

import (
	"context"
	"log/slog"
	"time"

	"github.com/quorate-dev/quorate/core/agent"
)

// Run carries out an order on the node of that name.
func Run(ctx context.Context, node string, order agent.Order) error {
	h, err := newHost(node)
	if err != nil {
		return err
	}
	return h.carryOut(ctx, order)
}

// carryOut polls, which for a few small files is simpler than watching them and misses nothing.
func (h *host) carryOut(ctx context.Context, order agent.Order) error {
	a := agent.New(h, order)
	for complaint := ""; ; time.Sleep(h.pollEvery) {
		progress, err := a.Step(ctx)
		switch {
		case progress.Done:
			return err
		// A guard keeps running after errors, and after a request to stop, for as long as the installer has processes.
		case order.Action == agent.ActionGuard && ctx.Err() != nil && len(h.processesOf(h.installer.id)) == 0:
			return nil
		case err != nil && err.Error() != complaint:
			complaint = err.Error()
			slog.Error("Guarding the installer", "error", err)
		}
	}
}
