package sim

import (
	"net/http"

	"github.com/quorate-dev/quorate/sim/internal/still"
)

type (
	// Still is a cluster at one moment. It may have been a real one.
	Still = still.Still
	// StillLine is an entry of a container's log.
	StillLine = still.Line
)

// OperatorPod is the name by which kubectl logs finds an operator that ran in this process. No list shows it.
const OperatorPod = still.OperatorPod

// Show serves a Still as a read-only API server, with tables and logs. It authenticates nobody.
func (c *Catalog) Show(s *Still) (http.Handler, error) { return still.NewHandler(c.compiled, s) }
