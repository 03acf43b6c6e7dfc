package engine

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/harness/internal/private"
	"github.com/quorate-dev/quorate/harness/internal/suggest"
	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/sim"
	"github.com/quorate-dev/quorate/sim/certmanager"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Subject is an operator that is ready to be run.
type Subject struct {
	Plugin *plugin.Operator
	Loaded *backend.Operator

	// installation is set for a packaged operator. private holds the values in its manifests that no output may show.
	installation *installation
	private      private.Values
	// stall is the error of a run that stalled on a lock. Later runs use inline calls from the start, since each stall
	// leaks a simulation.
	stall atomic.Pointer[error]
	// clean holds the baselines of SameEndState, which the runs of a campaign share.
	clean cleanCache
}

// Registry holds the operators that a command or test can choose from, and
// loads each when it is first asked for.
type Registry struct {
	operators []plugin.Operator
	subjects  map[string]*Subject
}

// NewRegistry checks the operators. The first is the default.
func NewRegistry(operators ...plugin.Operator) (*Registry, error) {
	if len(operators) == 0 {
		return nil, errors.New("no operator was given")
	}
	r := &Registry{subjects: map[string]*Subject{}}
	for _, op := range operators {
		switch {
		case op.Name == "":
			return nil, errors.New("an operator has no Name")
		case op.Setup == nil && op.Packaged == nil:
			return nil, fmt.Errorf("the operator %q has no Setup", op.Name)
		case slices.Contains(r.Names(), op.Name):
			return nil, fmt.Errorf("two operators are named %q", op.Name)
		}
		r.operators = append(r.operators, op)
	}
	return r, nil
}

// Operators lists the operators in the order given.
func (r *Registry) Operators() []plugin.Operator { return r.operators }

// Names lists the operators' names.
func (r *Registry) Names() []string {
	names := make([]string, len(r.operators))
	for i := range r.operators {
		names[i] = r.operators[i].Name
	}
	return names
}

// Subject loads an operator, or the default one for "".
func (r *Registry) Subject(name string) (*Subject, error) {
	i := slices.Index(r.Names(), name)
	if name == "" {
		i = 0
	} else if i < 0 {
		return nil, fmt.Errorf("unknown controller %q%s", name, suggest.Hint(name, r.Names()))
	}
	op := &r.operators[i]
	if r.subjects[op.Name] == nil {
		loaded, err := loadOperator(op)
		if err != nil {
			return nil, fmt.Errorf("loading the operator %q: %w", op.Name, err)
		}
		s := &Subject{Plugin: op, Loaded: loaded}
		if r.subjects[op.Name] = s; op.Packaged != nil {
			s.installation, s.private = newInstallation(s), private.Installed(op.Packaged)
		}
	}
	return r.subjects[op.Name], nil
}

// process holds the work that is done once per process, however many tests make registries.
var process struct {
	sync.Mutex
	inits map[string]error
}

func loadOperator(op *plugin.Operator) (*backend.Operator, error) {
	process.Lock()
	defer process.Unlock()
	if err := initialise(op); err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(clientgoscheme.AddToScheme)
	if op.AddToScheme != nil {
		builder.Register(op.AddToScheme)
	}
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("its AddToScheme failed: %w", err)
	}
	crds, err := loadCRDs(op)
	if err != nil {
		return nil, err
	}
	catalog, err := sim.NewCatalog(scheme, crds)
	if err != nil {
		return nil, err
	}
	loaded := &backend.Operator{
		Name: op.Name, Scheme: catalog.Scheme(), CRDs: crds, Catalog: catalog,
		Wiring: kube.Wiring{Setup: op.Setup, Options: op.Options}, Programs: op.Programs, Binaries: op.Binaries(),
	}
	if op.Packaged != nil {
		return loaded, nil
	}
	return loaded, readWebhooks(op, loaded)
}

func initialise(op *plugin.Operator) error {
	if process.inits == nil {
		process.inits = map[string]error{}
		allowDuplicateMetrics()
	}
	for name, value := range op.Env {
		if err := os.Setenv(name, value); err != nil {
			return fmt.Errorf("setting the variable %q: %w", name, err)
		}
	}
	if _, done := process.inits[op.Name]; !done && op.Init != nil {
		process.inits[op.Name] = sim.Isolated(op.Init)
	}
	if err := process.inits[op.Name]; err != nil {
		return fmt.Errorf("its Init failed: %w", err)
	}
	return nil
}

func loadCRDs(op *plugin.Operator) ([]*apiextensionsv1.CustomResourceDefinition, error) {
	documents, err := readCRDs(op)
	if err != nil {
		return nil, err
	}
	if needsCertManager(op) {
		for _, crd := range certmanager.CRDs() {
			fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(crd)
			if err != nil {
				return nil, err
			}
			documents = append(documents, &unstructured.Unstructured{Object: fields})
		}
	}
	crds, err := decodeAll[apiextensionsv1.CustomResourceDefinition](documents, "CustomResourceDefinition")
	if err == nil && len(op.CRDs) > 0 && len(crds) == 0 {
		err = fmt.Errorf("there is no CustomResourceDefinition in %q", op.CRDs)
	}
	return crds, err
}
