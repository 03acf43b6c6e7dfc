package sim

import (
	"net/http"

	"github.com/quorate-dev/quorate/sim/internal/still"
)

type (
	// Snapshot is a cluster at one moment. The cluster may have been a real one.
	Snapshot = still.Still
	// SnapshotLine is an entry of a container's log.
	SnapshotLine = still.Line
)

// OperatorPod is the name by which kubectl logs finds an operator that ran in this process. No list shows it.
const OperatorPod = still.OperatorPod

// SnapshotHandler serves a Snapshot as a read-only API server, with tables and logs. It does no authentication.
func (c *Catalog) SnapshotHandler(s *Snapshot) (http.Handler, error) {
	return still.NewHandler(c.compiled, s)
}
