package harness

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that ends on an interrupt, SIGTERM or hang-up, so that a command can clean up.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Subscribing to an ignored SIGHUP would undo nohup.
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(context.Background(), signals...)
	// After the first signal, a second one kills the process.
	context.AfterFunc(ctx, stop)
	// A write to a closed pipe now fails, and no longer kills the process.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return ctx, stop
}

// watchedOutput calls onClosed when the reader closes the pipe, as `head` does. It embeds the file, so that a terminal is
// still recognised.
type watchedOutput struct {
	*os.File
	onClosed func()
}

func (w watchedOutput) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		w.onClosed()
	}
	return n, err
}
