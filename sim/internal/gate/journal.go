package gate

import (
	"sync"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Journal is the run's stream of events.
type Journal struct {
	Clock kube.Clock
	// Detailed asks for logs, cache reads, causes and request bodies.
	Detailed bool
	Observe  func(kube.Event)
	// Logged, if set, gets each line at once, on the goroutine that logged it.
	Logged func(*kube.Log)

	// Log lines are held until the next event. They have their own lock, since indexers and transforms may log while the
	// kernel's lock is held.
	mu    sync.Mutex
	lines []*kube.Log
}

// Log records a line. It is the only method that may be called from any goroutine.
func (j *Journal) Log(line *kube.Log) {
	if line.At = j.Clock.Now(); j.Logged != nil {
		j.Logged(line)
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
}

// Emit stamps an event and adds it to the stream, after any waiting lines.
func (j *Journal) Emit(e kube.Event) {
	j.Flush()
	e.When().At = j.Clock.Now()
	if line, ok := e.(*kube.Log); ok && j.Logged != nil {
		j.Logged(line)
	}
	j.Observe(e)
}

// Flush adds the waiting lines.
func (j *Journal) Flush() {
	if !j.Detailed {
		return
	}
	j.mu.Lock()
	lines := j.lines
	j.lines = nil
	j.mu.Unlock()
	for _, line := range lines {
		j.Observe(line)
	}
}
