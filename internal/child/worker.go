package child

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"
)

// ErrNoProcess is the machine's failure to start a process. It says nothing about the worker's program.
var ErrNoProcess = errors.New("no process could be started")

// Worker carries out one task at a time in a child process. After Close or an error, the next task starts a new process.
type Worker[Task, Reply any] struct {
	// Command must call Serve.
	Command func() *exec.Cmd

	child          *exec.Cmd
	tasks, replies *os.File
	decoder        *json.Decoder
	stderr         *outputTail
}

// Start starts the process, unless it is running, and waits until it is ready for a task.
func (w *Worker[Task, Reply]) Start(ctx context.Context) error {
	if w.child != nil {
		return nil
	}
	if err := w.spawn(); err != nil {
		return fmt.Errorf("%w: %w", ErrNoProcess, err)
	}
	_, err := w.exchange(ctx, nil, time.Minute)
	return err
}

// Do fails if the process dies, or does not answer within the timeout.
func (w *Worker[Task, Reply]) Do(ctx context.Context, t Task, timeout time.Duration) (*Reply, error) {
	if err := w.Start(ctx); err != nil {
		return nil, err
	}
	return w.exchange(ctx, &t, timeout)
}

func (w *Worker[Task, Reply]) spawn() error {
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
	child := w.Command()
	w.stderr = &outputTail{}
	child.ExtraFiles, child.Stderr, child.WaitDelay = []*os.File{childTasks, childReplies}, w.stderr, time.Second
	// A second thread costs a simulation more than it gains.
	child.Env = append(child.Environ(), "GOMAXPROCS=1")
	err = child.Start()
	if closeAll(childReplies); err != nil {
		closeAll(tasks, replies)
		return err
	}
	w.child, w.tasks, w.replies, w.decoder = child, tasks, replies, json.NewDecoder(replies)
	return nil
}

// exchange sends a task, if there is one, and waits for a reply. If that fails, it ends the child.
func (w *Worker[Task, Reply]) exchange(ctx context.Context, t *Task, timeout time.Duration) (*Reply, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	child, tasks := w.child, w.tasks
	stopWatching := context.AfterFunc(ctx, func() { stopChild(child, tasks) })
	var (
		r   Reply
		err error
	)
	if t != nil {
		err = json.NewEncoder(w.tasks).Encode(t)
	}
	if err == nil {
		err = w.decoder.Decode(&r)
	}
	if !stopWatching() || err != nil {
		w.Close()
	}
	switch {
	case err == nil:
		return &r, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		return nil, fmt.Errorf("the worker hung: it gave no answer in %s", timeout)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, fmt.Errorf("the worker died (%s)%s", child.ProcessState, w.stderr)
}

// stopChild gives the child time to exit before killing it, since it writes its coverage only on a normal exit.
func stopChild(child *exec.Cmd, tasks *os.File) {
	const grace = 3 * time.Second
	closeAll(tasks)
	time.AfterFunc(grace, func() { _ = child.Process.Kill() })
}

// Close ends the process, if there is one.
func (w *Worker[Task, Reply]) Close() {
	if w.child != nil {
		stopChild(w.child, w.tasks)
		_ = w.child.Wait()
		closeAll(w.replies)
		w.child = nil
	}
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}
