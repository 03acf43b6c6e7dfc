package explore

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/quorate-dev/quorate/harness/internal/engine"
)

// Tasks and replies have pipes of their own, since an operator may print.
const tasksFD, repliesFD = 3, 4

// Serve is the main loop of a worker process. It returns when the parent closes the pipe, even in the middle of a run.
func Serve(registry *engine.Registry) error {
	// Ctrl-C reaches the whole group, and the parent may still want a trace.
	signal.Ignore(os.Interrupt)
	// A blocking read would hold the only thread for 10 ms of every run, until the runtime noticed.
	if err := syscall.SetNonblock(tasksFD, true); err != nil {
		return fmt.Errorf("opening the pipe from the parent process: %w", err)
	}
	tasks, failed := make(chan task), make(chan error, 2)
	go func() {
		for decoder := json.NewDecoder(os.NewFile(tasksFD, "tasks")); ; {
			var t task
			if decoder.Decode(&t) != nil {
				failed <- nil
				return
			}
			tasks <- t
		}
	}()
	go func() {
		worker, encoder := InProcess(registry), json.NewEncoder(os.NewFile(repliesFD, "replies"))
		// The first reply says that the process is up.
		err := encoder.Encode(reply{})
		for err == nil {
			var r *reply
			if r, err = worker.do(context.Background(), <-tasks); err == nil {
				err = encoder.Encode(r)
			}
		}
		failed <- err
	}()
	return <-failed
}

// Process returns a worker that runs in a child process. The command must call Serve. A child that dies, or does not answer
// within the timeout, is replaced.
func Process(command func() *exec.Cmd, timeout time.Duration) Worker {
	return &process{command: command, timeout: timeout}
}

type process struct {
	command func() *exec.Cmd
	timeout time.Duration

	child          *exec.Cmd
	tasks, replies *os.File
	decoder        *json.Decoder
	stderr         *outputTail
}

func (p *process) do(ctx context.Context, t task) (*reply, error) {
	var lost error
	// Try twice, since the run may not be why the child died: the kernel or a person can kill a process too.
	for try := range 2 {
		if p.child == nil {
			if err := p.start(ctx); err != nil {
				return nil, fmt.Errorf("starting a worker: %w", err)
			}
		}
		var r *reply
		if r, lost = p.exchange(ctx, &t, p.timeout); lost == nil {
			if r.repeated = try > 0; r.Stuck {
				p.close()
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

func (p *process) start(ctx context.Context) error {
	childTasks, tasks, err := os.Pipe()
	if err != nil {
		return err
	}
	defer closeAll(childTasks)
	replies, childReplies, err := os.Pipe()
	if err != nil {
		closeAll(tasks)
		return err
	}
	child := p.command()
	p.stderr = &outputTail{}
	child.ExtraFiles, child.Stderr, child.WaitDelay = []*os.File{childTasks, childReplies}, p.stderr, time.Second
	// A second thread costs a simulation more than it gains.
	child.Env = append(child.Environ(), "GOMAXPROCS=1")
	err = child.Start()
	if closeAll(childReplies); err != nil {
		closeAll(tasks, replies)
		return err
	}
	p.child, p.tasks, p.replies, p.decoder = child, tasks, replies, json.NewDecoder(replies)
	_, err = p.exchange(ctx, nil, time.Minute)
	return err
}

// exchange sends a task, if there is one, and waits for a reply. If that fails, it ends the child.
func (p *process) exchange(ctx context.Context, t *task, timeout time.Duration) (*reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	child, tasks := p.child, p.tasks
	stopWatching := context.AfterFunc(ctx, func() { stopChild(child, tasks) })
	var (
		r   reply
		err error
	)
	if t != nil {
		err = json.NewEncoder(p.tasks).Encode(t)
	}
	if err == nil {
		err = p.decoder.Decode(&r)
	}
	if !stopWatching() || err != nil {
		p.close()
	}
	switch {
	case err == nil:
		return &r, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("the worker hung: it gave no answer in %s", timeout)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("the worker died (%s)%s", child.ProcessState, p.stderr)
}

// stopChild gives the child time to exit before killing it, since it writes its coverage only on a normal exit.
func stopChild(child *exec.Cmd, tasks *os.File) {
	const grace = 3 * time.Second
	closeAll(tasks)
	time.AfterFunc(grace, func() { _ = child.Process.Kill() })
}

func (p *process) close() {
	if p.child != nil {
		stopChild(p.child, p.tasks)
		_ = p.child.Wait()
		closeAll(p.replies)
		p.child = nil
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// outputTail keeps the end of a process's output.
type outputTail struct{ text []byte }

func (w *outputTail) Write(p []byte) (int, error) {
	const keep = 256 << 10
	if w.text = append(w.text, p...); len(w.text) > 2*keep {
		w.text = append(w.text[:0], w.text[len(w.text)-keep:]...)
	}
	return len(p), nil
}

// String gives the start of a crash's report, or else the last lines.
func (w *outputTail) String() string {
	const shown = 16
	text := strings.TrimSpace(string(w.text))
	if text == "" {
		return ""
	}
	lines := strings.Split(text, "\n")
	from := max(len(lines)-shown, 0)
	for i, line := range lines {
		if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			from = i
			break
		}
	}
	return ": " + strings.Join(lines[from:min(from+shown, len(lines))], "\n")
}
