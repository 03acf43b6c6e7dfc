// Command worker makes the runs that the mutants command asks for. It is built
// with core's mutants in it.
package main

import (
	"context"
	"fmt"
	"log"
	"maps"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/quorate-dev/quorate/harness/batch"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/internal/child"
	"github.com/quorate-dev/quorate/scenarios"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/trial"
	"github.com/quorate-dev/quorate/sim/kube"
)

const mostMemory = 1 << 30

func main() {
	// Runs make much garbage over a small heap.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(mostMemory / 2)
	debug.SetMaxStack(64 << 20)
	go watchMemory()
	if err := serve(); err != nil {
		log.Fatal(err)
	}
}

// watchMemory ends a mutant that allocates in an endless loop.
func watchMemory() {
	used := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for range time.Tick(100 * time.Millisecond) {
		if metrics.Read(used); used[0].Value.Uint64() > mostMemory {
			log.Fatal("the run took too much memory")
		}
	}
}

func serve() error {
	op := scenarios.Operators()[0]
	runner, err := batch.New(op)
	if err != nil {
		return err
	}
	library, err := scenario.LoadFS(op.Scenarios, ".")
	if err != nil {
		return err
	}
	library = slices.DeleteFunc(library, func(s *scenario.Scenario) bool { return s.Controller != "" && s.Controller != op.Name })
	// What ran as the program started may bear on every run.
	atStart := toggle.Take()
	return child.Serve(func(ctx context.Context, task trial.Task) (*trial.Reply, error) {
		reply, err := do(ctx, runner, library, task)
		if err != nil {
			return nil, err
		}
		reply.Marks = maps.Clone(atStart)
		for id, mark := range toggle.Take() {
			reply.Marks[id] = max(mark, atStart[id])
		}
		return reply, nil
	})
}

func do(ctx context.Context, runner *batch.Runner, library []*scenario.Scenario, task trial.Task) (_ *trial.Reply, err error) {
	reply := &trial.Reply{Library: len(library)}
	var c batch.Case
	if n := task.Run - len(library); n < 0 {
		c.Scenario, reply.Name = library[task.Run], library[task.Run].Name()
	} else {
		reply.Name = fmt.Sprintf("run %d of fuzz --seed %d", n+1, task.Seed)
		if c, err = runner.Draw(ctx, task.Seed, n); err != nil {
			return nil, err
		}
	}
	c.Observe = func(kube.Event) { reply.Events++ }
	c.Done = func() bool { return task.MostEvents > 0 && reply.Events > task.MostEvents }
	result, err := runner.Run(ctx, c)
	if err != nil {
		return nil, err
	}
	reply.Result = *result
	return reply, nil
}
