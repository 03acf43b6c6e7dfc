package lockstep

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var epoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)

var probe struct {
	sync.Once
	binary string
	err    error
}

// host is a network of one echo server, at 10.0.0.1:7.
type host struct {
	Config
	// poke, if set, runs once the program has had ten seconds, and its frames are sent.
	poke func() []Frame
	// ahead is how far the program may run ahead in a turn.
	ahead time.Duration

	output     string
	unmodelled []string
	digest     [sha256.Size]byte
	status     int
	ackTimeout time.Duration
	// lastOutput is what it wrote in its last turn.
	lastOutput string
	// turns counts the turns, and end is the program's time after the last.
	turns int
	end   time.Time
}

func newHost(t *testing.T, argument string) *host {
	probe.Do(func() {
		probe.binary, probe.err = Build(t.Context(), Program{Dir: ".", Package: "./testdata/probe"}, func(int, int) {})
	})
	root := filepath.Join(t.TempDir(), "outer", "root")
	NewWithT(t).Expect(errors.Join(probe.err, os.MkdirAll(root+"/etc", 0o700), os.Mkdir(root+"/tmp", 0o700))).To(Succeed())
	return &host{Config: Config{Binary: probe.binary, Args: []string{"/probe", argument}, Root: root, Now: epoch, Seed: 1}}
}

func (h *host) run() error {
	p, turn, err := Start(h.Config)
	for now := h.Now; err == nil; {
		h.output, h.status = h.output+string(turn.Output), turn.Status
		if h.turns++; len(turn.Frames)+len(turn.Output) > 0 {
			h.digest = sha256.Sum256(fmt.Append(h.digest[:], now.UnixNano(), turn))
		}
		if turn.Exited {
			h.lastOutput = string(turn.Output)
			return nil
		}
		frames := h.answer(turn.Frames)
		if len(frames) == 0 {
			now = turn.Next
		}
		if h.poke != nil && now.Sub(h.Now) >= 10*time.Second {
			frames, h.poke = h.poke(), nil
		}
		turn, err = p.Resume(now, now.Add(h.ahead), h.Skew, frames)
		now, h.end = p.Now(), p.Now()
	}
	return err
}

func (h *host) answer(frames []Frame) (answers []Frame) {
	for _, f := range frames {
		switch text := string(f.Data); {
		case f.Kind == Dial && text == "10.0.0.1:7", f.Kind == Lookup && text == "echo.example":
			answers = append(answers, Answer(f.ID, netip.MustParseAddr("10.0.0.1")))
		case f.Kind == Dial:
			answers = append(answers, Reset(f.ID, syscall.ECONNREFUSED))
		case f.Kind == Lookup:
			answers = append(answers, Answer(f.ID))
		case f.Kind == Data, f.Kind == End:
			answers = append(answers, f)
		case f.Kind == AckTimeout:
			h.ackTimeout = f.Duration()
		case f.Kind == Unmodelled:
			h.unmodelled = append(h.unmodelled, text)
		}
	}
	return answers
}

func TestASeedFixesEveryTurn(t *testing.T) {
	g := NewWithT(t)
	const seeds, repeats = 4, 10
	hosts := make([]*host, seeds*repeats)
	var running sync.WaitGroup
	for i := range hosts {
		hosts[i] = newHost(t, "chance")
		hosts[i].Seed = uint64(i % seeds)
		// They all run at once, which keeps the machine busy.
		running.Go(func() { g.Expect(hosts[i].run()).To(Succeed()) })
	}
	running.Wait()
	for i, h := range hosts {
		g.Expect(strings.Count(h.output, "\n")).To(Equal(3200))
		for j, other := range hosts[:seeds] {
			same := h.digest == other.digest
			g.Expect(same).To(Equal(i%seeds == j), "runs %d and %d", i, j)
		}
	}
	// Each source of chance must vary by itself, or the digests would differ for another's sake.
	for column := 1; column <= 4; column++ {
		values := map[string]bool{}
		for line := range strings.Lines(hosts[0].output) {
			values[strings.Fields(line)[column]] = true
		}
		g.Expect(len(values)).To(BeNumerically(">", 1), "column %d", column)
	}
}

func TestRunningAheadSavesTurnsAndChangesNothing(t *testing.T) {
	for _, argument := range []string{"chance", "network", "idle", "panic"} {
		g, slow, fast := NewWithT(t), newHost(t, argument), newHost(t, argument)
		fast.ahead = time.Hour
		g.Expect(errors.Join(slow.run(), fast.run())).To(Succeed())
		g.Expect(fast.end).To(BeTemporally("==", slow.end), argument)
		g.Expect(fast.status).To(Equal(slow.status), argument)
		// A panic prints addresses, which vary.
		if argument != "panic" {
			g.Expect(fast.digest).To(Equal(slow.digest), argument)
		}
		if argument == "idle" {
			g.Expect(fast.turns).To(BeNumerically("<", slow.turns/50))
		}
	}
}

func TestAProgramStopsShortOfTheHostsNextEvent(t *testing.T) {
	g := NewWithT(t)
	p, turn, err := Start(newHost(t, "idle").Config)
	g.Expect(err).NotTo(HaveOccurred())
	defer p.Kill()
	turn, err = p.Resume(turn.Next, epoch.Add(10*time.Second), 0, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(p.Now()).To(BeTemporally("==", epoch.Add(9*time.Second)))
	g.Expect(turn.Next).To(BeTemporally("==", epoch.Add(10*time.Second)))
	g.Expect(p.Wakes()).To(Equal(9))
}

func TestFilesStayUnderTheRoot(t *testing.T) {
	g, h := NewWithT(t), newHost(t, "files")
	h.Dir, h.Writable = "/etc", map[string]bool{"/sealed": false, "/sealed/open": true}
	g.Expect(errors.Join(os.WriteFile(h.Root+"/etc/given", []byte("this"), 0o600), os.MkdirAll(h.Root+"/sealed/open", 0o700), h.run())).To(Succeed())
	g.Expect(strings.Split(strings.TrimSpace(h.output), "\n")).To(Equal([]string{
		"read this: <nil>", "write: <nil>", "write: <nil>", "write: <nil>", "write: <nil>",
		"write: open /sealed/e: read-only file system", "write: <nil>", "write: <nil>",
		"link out: symlink / /tmp/out: operation not permitted", "link up: symlink ../.. /tmp/up: operation not permitted", "link down: <nil>",
		"rename: <nil>", "from a folder: permission denied", "enter: <nil>", "in /tmp: <nil>", "make: <nil>", "make: <nil>", "remove: <nil>",
		"proc: stat /proc/self: no such file or directory",
	}))
	for _, name := range []string{"b", "c", "etc/d", "sealed/open/f", "g"} {
		g.Expect(filepath.Join(h.Root, name)).To(BeARegularFile())
	}
	g.Expect(os.ReadDir(filepath.Dir(h.Root))).To(HaveLen(1))
	g.Expect(os.ReadDir(filepath.Dir(filepath.Dir(h.Root)))).To(HaveLen(1))
}

func TestTheNetworkIsTheHosts(t *testing.T) {
	g, h := NewWithT(t), newHost(t, "network")
	g.Expect(h.run()).To(Succeed())
	g.Expect(strings.Split(strings.TrimSpace(h.output), "\n")).To(Equal([]string{
		"dial tcp 192.0.2.1:80: connect: connection refused",
		"dial tcp: lookup nowhere.example: no such host",
		"dial udp 192.0.2.1:53: connect: network is unreachable",
		"address family not supported by protocol",
		`exec: "/bin/true": executable file not found in $PATH`,
		"[10.0.0.1] <nil>", "true 1m0s", "1048576 <nil>",
	}))
	g.Expect(h.lastOutput).To(Equal("1048576 <nil>\n"), "each line must come in the turn that wrote it")
	g.Expect(h.ackTimeout).To(Equal(1500 * time.Millisecond))
	g.Expect(h.unmodelled).To(Equal([]string{"opens a udp socket for 192.0.2.1:53", "starts the program /bin/true"}))
}

func TestAProcessSeesAContainer(t *testing.T) {
	g, h := NewWithT(t), newHost(t, "identity")
	h.Hostname, h.Env, h.Now, h.Skew = "pod-0", []string{"GIVEN=yes", "GOMAXPROCS=4"}, epoch.Add(time.Hour), -time.Minute
	g.Expect(h.run()).To(Succeed())
	g.Expect(h.output).To(Equal("true pod-0 1 1 1 yes 2000-01-01T09:59:00+09:00\n"))
}

func TestSignalsAndExits(t *testing.T) {
	for argument, want := range map[string]struct {
		status int
		output string
	}{"signals": {7, "^stopping at 10s\n$"}, "idle": {2, "^$"}, "panic": {2, "^panic: planted\n"}} {
		g, h := NewWithT(t), newHost(t, argument)
		h.poke = func() []Frame { return []Frame{Signal(syscall.SIGTERM)} }
		g.Expect(h.run()).To(Succeed())
		g.Expect(h.status).To(Equal(want.status), argument)
		g.Expect(h.output).To(MatchRegexp(want.output))
	}
}

func TestAChangedFileIsNoticedInTheNextTurn(t *testing.T) {
	g, h := NewWithT(t), newHost(t, "notify")
	h.poke = func() []Frame {
		g.Expect(os.WriteFile(h.Root+"/etc/new", nil, 0o600)).To(Succeed())
		return nil
	}
	g.Expect(h.run()).To(Succeed())
	g.Expect(h.output).To(Equal("noticed at 10s <nil>\n"))
}

func TestAProgramThatNeverYieldsIsNamed(t *testing.T) {
	for argument, want := range map[string]string{"spin": "spins", "block": "waits in a system call", "hoard": "more than 4 GiB"} {
		g, h := NewWithT(t), newHost(t, argument)
		if argument != "hoard" {
			h.TurnLimit = 300 * time.Millisecond
		}
		err := h.run()
		g.Expect(err).To(BeAssignableToTypeOf(&LimitError{}))
		g.Expect(err).To(MatchError(And(ContainSubstring(want), ContainSubstring("It is in main."+argument))))
	}
}

func TestCoverageOutlivesAProcess(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	exits, killed, crashes := newHost(t, "identity"), newHost(t, "signals"), newHost(t, "panic")
	exits.Coverage, killed.Coverage, crashes.Coverage = dir, dir, dir
	g.Expect(errors.Join(exits.run(), crashes.run())).To(Succeed())
	p, _, err := Start(killed.Config)
	g.Expect(err).NotTo(HaveOccurred())
	p.Kill()

	g.Expect(os.ReadDir(dir)).To(HaveLen(3), "one description and two sets of counters")
	functions, err := exec.CommandContext(t.Context(), "go", "tool", "covdata", "func", "-i", dir).CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), string(functions))
	g.Expect(string(functions)).To(And(MatchRegexp(`identity\s+100.0%`), MatchRegexp(`signals\s+100.0%`), MatchRegexp(`chance\s+0.0%`)))
}

func TestOnlyCodeThatItsAuthorsWroteIsCounted(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	g.Expect(os.WriteFile(filepath.Join(dir, "made.go"), []byte("// Code generated by a tool. DO NOT EDIT.\n\npackage p\n"), 0o600)).To(Succeed())
	g.Expect(os.WriteFile(filepath.Join(dir, "written.go"), []byte("package p\n"), 0o600)).To(Succeed())
	in := func(module, path string, files ...string) listed {
		return listed{ImportPath: path, Dir: dir, GoFiles: files, Module: struct{ Path string }{module}}
	}
	g.Expect(ownPatterns([]listed{
		in("", "net", "written.go"), in("op/api", "op/api", "written.go"), in("op", "op/client/typed", "made.go"), in("op", "op/client", "written.go"),
		in("op", "op/pkg/a", "made.go", "written.go"), in("op", "op/pkg/b/c", "written.go"), in("op", "op", "made.go"),
	})).To(Equal([]string{"op/client", "op/pkg/...", "op"}))
}
