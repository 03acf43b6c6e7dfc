package harness

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// interruptible returns a context that ends when the user has gone, so that a command can tidy up.
func interruptible() (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	// Asking for it would undo nohup.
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

// watchedOutput calls gone when its reader has, as head does. It keeps the file's methods, so that a terminal is recognised.
type watchedOutput struct {
	*os.File
	gone func()
}

func (w watchedOutput) Write(p []byte) (int, error) {
	n, err := w.File.Write(p)
	if errors.Is(err, syscall.EPIPE) {
		w.gone()
	}
	return n, err
}
