package sandbox_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/quorate-dev/quorate/harness/internal/sandbox"
	"github.com/quorate-dev/quorate/sim/lockstep"
)

// ownerVariable makes the test binary start the puppet that it names, and wait to be killed.
const ownerVariable = "QUORATE_TEST_OWNER"

func TestMain(m *testing.M) {
	if puppet = os.Getenv(ownerVariable); puppet == "" {
		m.Run()
		return
	}
	p, err := sandbox.Start(config(os.Args[1], "hostname", "wait", "wait", os.Args[1]))
	if err != nil {
		panic(err)
	}
	_, _ = io.Copy(os.Stdout, p.Output)
}

func TestSandbox(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	RunSpecs(t, "Sandbox")
}

var puppet string

var _ = BeforeSuite(func(ctx context.Context) {
	var err error
	puppet, err = lockstep.Build(ctx, lockstep.Program{Dir: ".", Package: "./testdata/puppet", Ordinary: true}, func(int, int) {})
	Expect(err).NotTo(HaveOccurred())
})

var address = netip.MustParseAddr("10.128.0.7")

func config(root string, orders ...string) *sandbox.Config {
	return &sandbox.Config{
		Binary: puppet, Argv: append([]string{"puppet"}, orders...), Hostname: "pod-0", Root: root, Dir: "/",
		Address: address, Nameserver: netip.MustParseAddr("10.96.0.10"),
	}
}

func refuseAll(netip.AddrPort) func(net.Conn) { return nil }

func start(cfg *sandbox.Config, router sandbox.Router) (*sandbox.Process, *gbytes.Buffer) {
	GinkgoHelper()
	p, err := sandbox.Start(cfg)
	Expect(err).NotTo(HaveOccurred())
	routed := make(chan error, 1)
	go func() { routed <- p.Route(router) }()
	DeferCleanup(func() {
		p.Kill()
		Eventually(routed).Should(Receive(BeNil()))
		Expect(p.Output.Close()).To(Succeed())
	})
	return p, gbytes.BufferReader(p.Output)
}

var _ = Describe("A sandbox", func() {
	var root string
	BeforeEach(func() { root = GinkgoT().TempDir() })

	It("shows its own files, and takes writes only where it may", func() {
		volume, outside := GinkgoT().TempDir(), filepath.Join(GinkgoT().TempDir(), "file")
		Expect(os.WriteFile(outside, []byte("private"), 0o600)).To(Succeed())
		Expect(os.Symlink(outside, filepath.Join(volume, "link"))).To(Succeed())
		Expect(os.WriteFile(filepath.Join(root, "log"), nil, 0o600)).To(Succeed())
		cfg := config(root, "hostname", "read "+outside, "read /../.."+outside, "write /data/link", "write /new", "write /.program", "write /log", "write /data/new", "exit 7")
		cfg.Storage, cfg.Writable = map[string]string{"/data": volume}, map[string]bool{"/": false, "/data": true, "/log": true, "/absent": false}
		p, said := start(cfg, refuseAll)
		Expect(p.Wait()).To(Equal(7))
		Eventually(said).Should(gbytes.Say(`^hostname: pod-0\n(read: .*no such file.*\n){2}write: .*no such file.*\nwrite: .*read-only.*\nwrite: failed.*\n(write: ok\n){2}`))
		Expect(os.ReadFile(filepath.Join(volume, "new"))).To(BeEquivalentTo("written"))
		Expect(os.ReadFile(outside)).To(BeEquivalentTo("private"))
	})

	It("puts each connection to the router, even one to a port that it has itself", func() {
		asked := make(chan string, 2)
		p, said := start(config(root, "listen :80", "get http://203.0.113.1/", "get http://203.0.113.2:81/"), func(to netip.AddrPort) func(net.Conn) {
			if asked <- to.String(); to.Port() != 80 {
				return nil
			}
			return func(conn net.Conn) {
				_, _ = conn.Read(make([]byte, 4096))
				_, _ = io.WriteString(conn, "HTTP/1.0 200 OK\r\n\r\nserved")
				_ = conn.Close()
			}
		})
		Eventually(said).Should(gbytes.Say(`listen: ok\nget: 200 served\nget: .*203.0.113.2:81.*connection refused`))
		Expect([]string{<-asked, <-asked}).To(HaveExactElements("203.0.113.1:80", "203.0.113.2:81"))
		Expect(p.Wait()).To(BeZero())
	})

	It("has a network of its own, which the machine's loopback is no part of", func() {
		server := httptest.NewServer(http.NotFoundHandler())
		defer server.Close()
		ours := netip.MustParseAddrPort(server.Listener.Addr().String())
		p, said := start(config(root, "get "+server.URL, fmt.Sprint("listen :", ours.Port()), "wait"), refuseAll)
		Eventually(said).Should(gbytes.Say(`get: .*connection refused\nlisten: ok`))
		conn, err := p.Dial(netip.AddrPortFrom(address, ours.Port()))
		Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		Expect(io.WriteString(conn, "GET / HTTP/1.0\r\n\r\n")).Error().NotTo(HaveOccurred())
		Expect(io.ReadAll(conn)).To(HaveSuffix("I am pod-0"))
		Expect(p.Dial(netip.AddrPortFrom(address, 1))).Error().To(MatchError(ContainSubstring("connection refused")))
	})

	It("hears of SIGTERM only once it is resumed", func() {
		p, said := start(config(root, "hostname", "wait", "hostname"), refuseAll)
		Eventually(said).Should(gbytes.Say("pod-0"))
		p.Pause(true)
		Eventually(states).WithArguments("hostname\x00wait\x00hostname").Should(HaveExactElements("T"))
		p.Terminate()
		Consistently(said).ShouldNot(gbytes.Say("pod-0"))
		p.Pause(false)
		Eventually(said).Should(gbytes.Say("pod-0"))
		Expect(p.Wait()).To(BeZero())
	})

	It("names a program that cannot be started", func() {
		cfg := config(root)
		cfg.Binary = filepath.Join(root, "absent")
		Expect(sandbox.Start(cfg)).Error().To(MatchError(ContainSubstring(cfg.Binary)))
	})

	It("dies when its owner is killed", func() {
		owner, said := exec.Command(os.Args[0], root), gbytes.NewBuffer()
		owner.Env, owner.Stdout, owner.Stderr = append(os.Environ(), ownerVariable+"="+puppet), said, GinkgoWriter
		Expect(owner.Start()).To(Succeed())
		Eventually(said).Should(gbytes.Say("pod-0"))
		Expect(states("wait\x00" + root)).To(HaveLen(1))
		Expect(owner.Process.Kill()).To(Succeed())
		Expect(owner.Wait()).NotTo(Succeed())
		Eventually(states).WithArguments("wait\x00" + root).Should(BeEmpty())
	})
})

// states has a letter for each process whose arguments end in that way.
func states(arguments string) (letters []string) {
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		line, _ := os.ReadFile(filepath.Join(folder, "cmdline"))
		stat, _ := os.ReadFile(filepath.Join(folder, "stat"))
		if fields := strings.Fields(string(stat)); strings.HasSuffix(string(line), arguments+"\x00") && len(fields) > 2 {
			letters = append(letters, fields[2])
		}
	}
	return letters
}
