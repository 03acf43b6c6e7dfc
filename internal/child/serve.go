// Package child gives tasks to a worker in a child process, and quotes a child's output in errors.
package child

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// Tasks and replies have pipes of their own, since an operator may print.
const tasksFD, repliesFD = 3, 4

// Serve is the main loop of a worker process. It returns when the parent closes the pipe, even in the middle of a task.
func Serve[Task, Reply any](do func(context.Context, Task) (*Reply, error)) error {
	// Ctrl-C reaches the whole group, and the parent may still want a trace.
	signal.Ignore(os.Interrupt)
	// A blocking read would hold the only thread for 10 ms of every run, until the runtime noticed.
	if err := syscall.SetNonblock(tasksFD, true); err != nil {
		return fmt.Errorf("opening the pipe from the parent process: %w", err)
	}
	tasks, failed := make(chan Task), make(chan error, 2)
	go func() {
		for decoder := json.NewDecoder(os.NewFile(tasksFD, "tasks")); ; {
			var t Task
			if decoder.Decode(&t) != nil {
				failed <- nil
				return
			}
			tasks <- t
		}
	}()
	go func() {
		encoder := json.NewEncoder(os.NewFile(repliesFD, "replies"))
		// The first reply says that the process is up.
		err := encoder.Encode(nil)
		for err == nil {
			var r *Reply
			if r, err = do(context.Background(), <-tasks); err == nil {
				err = encoder.Encode(r)
			}
		}
		failed <- err
	}()
	return <-failed
}
