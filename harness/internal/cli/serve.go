package cli

import (
	"context"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/quorate-dev/quorate/harness/internal/serve"
	"github.com/quorate-dev/quorate/sim"
)

// serveStill serves a cluster until the user interrupts.
func serveStill(ctx context.Context, p *printer, catalog *sim.Catalog, still *sim.Snapshot) error {
	api, err := catalog.SnapshotHandler(still)
	if err != nil {
		return err
	}
	server, err := serve.Start("", api)
	if err != nil {
		return err
	}
	p.line("\nThe cluster is frozen at %s by its own clock. It is read-only, and its secrets are redacted.", still.At.UTC().Format(time.RFC3339))
	p.line("In another terminal:\n\n  export KUBECONFIG=%s\n  kubectl get pods -A", shellescape.Quote(server.Kubeconfig))
	if still.InProcess {
		p.line("  kubectl logs %s", sim.OperatorPod)
	}
	p.line("\nPress Ctrl-C to stop serving.")
	<-ctx.Done()
	return server.Close()
}
