//go:build linux

package nodehost

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"

	"github.com/quorate-dev/quorate/core/agent"
)

// The node's /proc is a folder that lists only processes which the test started, so no other can be signalled.
var _ = Describe("the guard on a node", func() {
	var (
		h       *host
		runtime *fakeRuntime
	)
	id, otherID := strings.Repeat("a", 64), strings.Repeat("b", 64)
	list := func(name, cgroup string) {
		GinkgoHelper()
		Expect(os.MkdirAll(filepath.Join(h.proc, name), 0o750)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(h.proc, name, "cgroup"), []byte(cgroup+"\n"), 0o600)).To(Succeed())
	}
	// spawn starts a process, and returns a way to tell whether it is frozen.
	spawn := func(cgroup string) (frozen func() bool) {
		GinkgoHelper()
		cmd := exec.CommandContext(context.Background(), "sleep", "600")
		Expect(cmd.Start()).To(Succeed())
		DeferCleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
		pid := strconv.Itoa(cmd.Process.Pid)
		list(pid, cgroup)
		Expect(os.Symlink("/proc/"+pid+"/stat", filepath.Join(h.proc, pid, "stat"))).To(Succeed())
		return func() bool {
			status, err := os.ReadFile("/proc/" + pid + "/status")
			Expect(err).NotTo(HaveOccurred())
			return strings.Contains(string(status), "(stopped)")
		}
	}
	create := func(id, pod, name string) {
		runtime.mu.Lock()
		defer runtime.mu.Unlock()
		runtime.running[id] = &cri.Container{Id: id, Labels: map[string]string{labelPodUID: pod, labelContainer: name}}
	}
	BeforeEach(func(ctx context.Context) {
		dir := GinkgoT().TempDir()
		h = &host{root: dir, proc: dir + "/processes", permitDir: dir, sharedDir: dir, pollEvery: time.Millisecond}
		Expect(os.WriteFile(filepath.Join(dir, agent.PodFile), []byte("pod"), 0o600)).To(Succeed())
		runtime = serveRuntime(ctx, h, "/run/crio/crio.sock")
		create(otherID, "pod", agent.ContainerAdmit)
		SetDefaultEventuallyTimeout(time.Minute)
	})

	DescribeTable("freezes and thaws the installer, and nothing else",
		func(ctx context.Context, cgroup string) {
			create(id, "pod", agent.ContainerInstall)
			held := spawn(strings.ReplaceAll(cgroup, "ID", id))
			others := []func() bool{
				spawn(strings.ReplaceAll(cgroup, "ID", otherID)), spawn("0::/"), spawn("0::/kubepods.slice/crio-conmon-" + id + ".scope"),
			}
			Expect(h.HoldInstaller(ctx, true)).To(Succeed())
			Eventually(held).Should(BeTrue())
			for _, frozen := range others {
				Expect(frozen()).To(BeFalse())
			}
			By("a guard that has restarted, and remembers nothing")
			h.installer = installer{}
			Expect(h.HoldInstaller(ctx, false)).To(Succeed())
			Eventually(held).Should(BeFalse())
		},
		Entry("under cgroupfs", "3:cpu:/\n2:pids:/kubepods/burstable/pod1/ID"),
		Entry("under systemd", "0::/kubepods.slice/kubepods-pod1.slice/cri-containerd-ID.scope"),
		Entry("in a cgroup below the container's", "0::/kubepods.slice/crio-ID.scope/container"),
		Entry("seen from a cgroup namespace", "0::/../docker-ID.scope"),
		Entry("under containerd's cgroupfs with a slice's name", "1:name=systemd:/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:ID"),
	)

	It("leaves another pod's installer alone", func(ctx context.Context) {
		create(id, "another", agent.ContainerInstall)
		frozen := spawn("0::/" + id)
		Expect(h.HoldInstaller(ctx, true)).To(Succeed())
		Consistently(frozen).Should(BeFalse())
	})

	It("never takes the first process, or itself, for the installer's", func() {
		list("1", "0::/"+id)
		list(strconv.Itoa(os.Getpid()), "0::/"+id)
		Expect(h.processesOf(id)).To(BeEmpty())
	})

	It("needs the runtime only once", func(ctx context.Context) {
		create(id, "pod", agent.ContainerInstall)
		frozen := spawn("0::/" + id)
		Expect(h.HoldInstaller(ctx, false)).To(Succeed())
		Expect(os.Remove(h.path("/run/crio/crio.sock"))).To(Succeed())
		Expect(h.HoldInstaller(ctx, true)).To(Succeed())
		Eventually(frozen).Should(BeTrue())
	})

	It("goes on holding after it is told to stop, until the installer is gone", func(ctx context.Context) {
		create(id, "pod", agent.ContainerInstall)
		frozen := spawn("0::/" + id)
		stopping, stop := context.WithCancel(ctx)
		stop()
		ended := make(chan error, 1)
		go func() { ended <- h.carryOut(stopping, agent.Order{Action: agent.ActionGuard}) }()
		Eventually(frozen).Should(BeTrue())
		Consistently(ended).ShouldNot(Receive())
		Expect(os.RemoveAll(h.proc)).To(Succeed())
		Eventually(ended).Should(Receive(Succeed()))
		Expect(frozen()).To(BeTrue())
	})

	It("tells admit whether cgroups are named after containers", func(ctx context.Context) {
		list("self", "0::/elsewhere")
		Expect(h.CanHold(ctx)).To(MatchError(ContainSubstring("not named after it")))
		list("self", "0::/"+otherID)
		Expect(h.CanHold(ctx)).To(Succeed())
	})

	It("dates a process from its fork, on the clock that permits use", func() {
		before := h.Uptime()
		spawn("0::/" + id)
		stat, err := h.stat(strconv.Itoa(h.processesOf(id)[0]))
		Expect(err).NotTo(HaveOccurred())
		Expect(stat.started).To(And(BeNumerically(">=", before-tick), BeNumerically("<=", h.Uptime())))
	})
})
