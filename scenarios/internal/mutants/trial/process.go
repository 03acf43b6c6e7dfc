package trial

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"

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
	Close()
}

// Process returns a worker that runs the binary. Mutant 0 is the unchanged code.
func Process(binary string, mutant int) Worker { return &process{binary: binary, mutant: mutant} }

type process struct {
	binary string
	mutant int

	command *exec.Cmd
	tasks   *json.Encoder
	replies *json.Decoder
	stderr  *strings.Builder
}

func (p *process) start() error {
	command := exec.Command(p.binary)
	command.Env = append(os.Environ(), fmt.Sprint(toggle.Env, "=", p.mutant), "GOMAXPROCS=1")
	p.stderr = &strings.Builder{}
	command.Stderr = p.stderr
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return err
	}
	p.command, p.tasks, p.replies = command, json.NewEncoder(stdin), json.NewDecoder(stdout)
	return nil
}

// errNoWorker is the machine's failure, and says nothing of the mutant.
var errNoWorker = errors.New("a worker could not be started")

func (p *process) Do(ctx context.Context, task Task, limit time.Duration) (*Reply, error) {
	if p.command == nil {
		if err := p.start(); err != nil {
			return nil, fmt.Errorf("%w: %w", errNoWorker, err)
		}
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	running := p.command.Process
	stop := context.AfterFunc(ctx, func() { _ = running.Kill() })
	reply := &Reply{}
	err := p.tasks.Encode(task)
	if err == nil {
		err = p.replies.Decode(reply)
	}
	if inTime := stop(); err != nil || !inTime {
		p.Close()
		return nil, fmt.Errorf("the worker ended in run %d: %w\n%.2000s", task.Run, errors.Join(ctx.Err(), err), p.stderr)
	}
	if reply.Result.Digest == "" {
		// A run that hung has left goroutines behind.
		p.Close()
	}
	return reply, nil
}

func (p *process) Close() {
	if p.command != nil {
		_ = p.command.Process.Kill()
		_ = p.command.Wait()
		p.command = nil
	}
}
