package suite

import (
	"fmt"
	"maps"
	"slices"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/backend/envtest"
	"github.com/quorate-dev/quorate/harness/internal/backend/kind"
	"github.com/quorate-dev/quorate/harness/internal/backend/simulated"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
)

// backends lists what --backend takes. Making one starts nothing.
func backends() map[string]func() backend.Backend {
	return map[string]func() backend.Backend{
		simulated.Name: simulated.New,
		envtest.Name:   envtest.New,
		kind.Name:      kind.New,
	}
}

// BackendNames lists the backends in order.
func BackendNames() []string { return slices.Sorted(maps.Keys(backends())) }

func backendNamed(name string) (backend.Backend, error) {
	if newBackend := backends()[name]; newBackend != nil {
		return newBackend(), nil
	}
	return nil, fmt.Errorf("unknown backend %q%s", name, suggest.Hint(name, BackendNames()))
}
