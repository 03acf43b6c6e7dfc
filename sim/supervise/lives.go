package supervise

import (
	"errors"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// restartDelay is a kubelet's first back-off.
	restartDelay = 10 * time.Second
	// setupLimit is how long the operator may take to get through Setup once no fault hinders it.
	setupLimit = time.Minute
)

// Life is one run of an operator whose code is in this process, from a start to a crash.
type Life interface {
	// Launch runs Setup. After Kill, nothing that the operator does has any effect.
	Launch()
	Kill()
}

// Lives supervises an operator whose code is in this process, as a Deployment with one replica would.
type Lives struct {
	host    Host
	newLife func(staleBy time.Duration) (Life, error)
	faultHistory

	current       Life
	cancelRestart func()

	// since is when the attempts to get through Setup began. It is zero while no attempt is in progress.
	since time.Time
	// setupErr is what the last attempt returned.
	setupErr error
	// served is set once any life has got through Setup, and serving once the current life has.
	served, serving bool
}

// NewLives returns a supervisor whose operator is not yet running.
func NewLives(host Host, newLife func(staleBy time.Duration) (Life, error)) *Lives {
	return &Lives{host: host, newLife: newLife, faultHistory: faultHistory{clock: host.Clock}}
}

// Current returns the running life, or nil.
func (l *Lives) Current() Life { return l.current }

// Faulted reports whether any fault has acted on the operator.
func (l *Lives) Faulted() bool { return l.faulted }

// Start implements Supervisor.
func (l *Lives) Start(staleBy time.Duration) {
	if l.current != nil {
		return
	}
	l.stopRestart()
	life, err := l.newLife(staleBy)
	if err != nil {
		l.host.Fail(err)
		return
	}
	if l.current, l.serving = life, false; l.since.IsZero() {
		l.since = l.host.Clock.Now()
	}
	l.host.Emit(&kube.ControllerState{Up: true})
	life.Launch()
}

// Serving says that the current life has got through Setup.
func (l *Lives) Serving() { l.served, l.serving, l.since, l.setupErr = true, true, time.Time{}, nil }

// Stop implements Supervisor.
func (l *Lives) Stop() {
	if l.faulted = true; l.served {
		l.since, l.setupErr = time.Time{}, nil
	}
	l.stopRestart()
	l.kill(&kube.ControllerState{})
}

// Exited says that a life ended by itself, with a stack if it panicked.
func (l *Lives) Exited(life Life, err error, stack string) {
	if life != l.current {
		return
	}
	state := &kube.ControllerState{}
	switch {
	case stack != "":
		state.Panic, state.Stack, l.since = err.Error(), stack, time.Time{}
	case !l.faulted:
		l.host.Fail(fmt.Errorf("the operator exited with no fault injected: %w", Advise(err)))
		return
	default:
		if l.host.Detailed {
			l.host.Emit(&kube.Log{IsError: true, Message: "the operator exited", Fields: []string{"error", err.Error()}})
		}
		if !l.serving {
			l.setupErr = err
		}
	}
	l.stopRestart()
	l.cancelRestart = l.host.Clock.After(restartDelay, func() { l.Start(0) })
	l.kill(state)
}

// Close ends the operator without an event.
func (l *Lives) Close() {
	l.stopRestart()
	if life := l.current; life != nil {
		l.current = nil
		life.Kill()
	}
}

func (l *Lives) kill(state *kube.ControllerState) {
	if life := l.current; life != nil {
		l.current = nil
		life.Kill()
		l.host.Emit(state)
	}
}

func (l *Lives) stopRestart() {
	if l.cancelRestart != nil {
		l.cancelRestart()
		l.cancelRestart = nil
	}
}

// Stuck implements Supervisor.
func (l *Lives) Stuck() error {
	switch {
	case l.since.IsZero(), l.hindrances > 0, l.served && l.unhinderedFor(l.since, l.host.Clock.Now()) < setupLimit:
		return nil
	case l.setupErr != nil:
		return fmt.Errorf("the operator could not start again, with no fault left: %w. "+
			"Package-level state survives a simulated crash, so move what may be done only once from Setup to Init", l.setupErr)
	}
	return errors.New("the operator's Setup never returned. It must only add things to the manager, " +
		"whose cache and election start afterwards: move whatever waits into a runnable")
}

// Advise adds a remedy to an error that is caused by how the operator was described.
func Advise(err error) error {
	for cause := err; cause != nil; cause = errors.Unwrap(cause) {
		if runtime.IsNotRegisteredError(cause) {
			return fmt.Errorf("%w; register the type in the operator's AddToScheme", err)
		}
	}
	return err
}
