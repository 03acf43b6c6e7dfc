package trial

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/quorate-dev/quorate/internal/child"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
)

// Task asks a worker for one run.
type Task struct {
	// Run counts through the library, and then through the campaign of Seed.
	Run  int
	Seed int64
	// MostEvents, unless it is 0, cuts a longer run short.
	MostEvents int
}

// Reply answers a Task.
type Reply struct {
	Result trace.Result
	// Name says which run it was, and Library how many runs the library has.
	Name    string
	Library int
	Events  int
	Marks   map[int]toggle.Mark `json:",omitempty"`
}

// Worker makes runs with one mutant switched on.
type Worker interface {
	// Do fails if the run takes longer than limit, or ends the worker. Another run may follow.
	Do(ctx context.Context, task Task, limit time.Duration) (*Reply, error)
	// Close ends the process. Another run may follow.
	Close()
}

// Process returns a worker that runs the binary. Mutant 0 is the unchanged code.
func Process(binary string, mutant int) Worker {
	return &child.Worker[Task, Reply]{Command: func() *exec.Cmd {
		command := exec.Command(binary)
		command.Env = append(os.Environ(), fmt.Sprint(toggle.Env, "=", mutant))
		return command
	}}
}
