// Command mutants measures the invariants: it makes small mechanical changes to
// the files that it is given, and counts those that an invariant fails. Run it
// with `make mutants`; docs/mutants.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/quorate-dev/quorate/scenarios/internal/mutants/mutate"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/toggle"
	"github.com/quorate-dev/quorate/scenarios/internal/mutants/trial"
)

type options struct {
	seed             int64
	n, runs, workers int
	out, only        string
	files            []string
	command          bool
}

func main() {
	var o options
	flag.Int64Var(&o.seed, "seed", 1, "seed that draws the mutants and the campaign")
	flag.IntVar(&o.n, "n", 300, "how many mutants to draw")
	flag.IntVar(&o.runs, "runs", 300, "how many runs the campaign has")
	flag.IntVar(&o.workers, "workers", runtime.GOMAXPROCS(0), "worker processes")
	flag.StringVar(&o.out, "out", "out/mutants", "folder for the table, and for what a second call resumes from")
	flag.StringVar(&o.only, "only", "", "try these in place of a draw: files, file:line or whole names, with commas between")
	flag.BoolVar(&o.command, "command", false, "also build a quorate command with the mutants in it, to look at their runs")
	flag.Parse()
	o.files = flag.Args()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	score, err := measure(ctx, &o)
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "mutants:", err)
		os.Exit(2)
	}
	if !score.Passes() {
		os.Exit(1)
	}
}

func measure(ctx context.Context, o *options) (trial.Score, error) {
	table := filepath.Join(o.out, "mutants.md")
	if o.only != "" {
		table = filepath.Join(o.out, "chosen.md")
	}
	if err := writeTable(table, "The command has not reached its end.\n"); err != nil {
		return nil, err
	}
	if len(o.files) == 0 || o.n < 1 || o.workers < 1 || o.runs < 0 {
		return nil, errors.New("name the files to mutate; --n and --workers must be at least 1, and --runs at least 0")
	}
	temporary, err := os.MkdirTemp("", "quorate-mutants")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(temporary) }()
	binary := filepath.Join(temporary, "worker")
	all, err := mutate.Build(ctx, o.files, "./scenarios/internal/mutants/worker", binary)
	if err != nil {
		return nil, err
	}
	mutants, err := o.choose(all)
	if err != nil {
		return nil, err
	}
	if err := o.buildCommand(ctx, mutants); err != nil {
		return nil, err
	}
	state, err := openState(o, binary)
	if err != nil {
		return nil, err
	}
	title := fmt.Sprintf("%d of %d mutants, under the library and %d runs from seed %d", len(mutants), len(all), o.runs, o.seed)
	fmt.Println("Trying", title)
	bench := &trial.Bench{Workers: o.workers, Seed: o.seed, NewWorker: func(mutant int) trial.Worker { return trial.Process(binary, mutant) }}
	if bench.Runs, err = remember(state, "baseline", func() ([]trial.Run, error) { return bench.Baseline(ctx, o.runs) }); err != nil {
		return nil, err
	}
	outcomes, err := tryAll(ctx, bench, state, mutants)
	if err != nil {
		return nil, err
	}
	score := trial.ScoreOf(outcomes)
	fmt.Printf("\n%s\nTable: %s\n", score, table)
	return score, writeTable(table, "# "+title+"\n\n"+trial.Table(outcomes))
}

func (o *options) choose(all []mutate.Mutant) ([]mutate.Mutant, error) {
	if o.only == "" {
		return mutate.Draw(all, o.seed, o.n), nil
	}
	prefixes := strings.Split(o.only, ",")
	for _, prefix := range prefixes {
		if !slices.ContainsFunc(all, func(m mutate.Mutant) bool { return m.Matches(prefix) }) {
			return nil, fmt.Errorf("there is no mutant at %q", prefix)
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(m mutate.Mutant) bool { return !slices.ContainsFunc(prefixes, m.Matches) }), nil
}

func (o *options) buildCommand(ctx context.Context, mutants []mutate.Mutant) error {
	if !o.command {
		return nil
	}
	binary := filepath.Join(o.out, "quorate")
	if _, err := mutate.Build(ctx, o.files, "./cmd/quorate", binary); err != nil {
		return err
	}
	for _, m := range mutants {
		fmt.Printf("%s=%d %s  # %s\n", toggle.Env, m.Number, binary, m.Name)
	}
	return nil
}

func tryAll(ctx context.Context, bench *trial.Bench, s state, mutants []mutate.Mutant) ([]trial.Outcome, error) {
	var (
		mu       sync.Mutex
		outcomes []trial.Outcome
	)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(bench.Workers)
	for _, m := range mutants {
		group.Go(func() error {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			o, err := remember(s, fmt.Sprint(m.Number), func() (trial.Outcome, error) { return bench.Try(ctx, m) })
			if err != nil {
				return err
			}
			bench.Learn(o)
			mu.Lock()
			defer mu.Unlock()
			outcomes = append(outcomes, o)
			fmt.Printf("%3d/%d %-17s %4d runs %5.1fs  %s %s\n", len(outcomes), len(mutants), o.Class, o.Tried, o.Seconds, o.Name, o.Invariant)
			return nil
		})
	}
	err := group.Wait()
	return outcomes, err
}
