//go:build linux

package nodehost

import (
	"context"
	"errors"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"google.golang.org/grpc"
	"k8s.io/apimachinery/pkg/labels"
	cri "k8s.io/cri-api/pkg/apis/runtime/v1"
)

func TestNodeHost(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "nodehost")
}

func allowed() error { return nil }

type fakeRuntime struct {
	cri.UnimplementedRuntimeServiceServer
	mu      sync.Mutex
	running map[string]*cri.Container
	stopped map[string]int64
}

func (r *fakeRuntime) start(id, pod string, created time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.running[id] = &cri.Container{Id: id, CreatedAt: created.UnixNano(), Labels: map[string]string{
		"io.kubernetes.pod.name": pod, "io.kubernetes.pod.namespace": "kube-system", labelPodUID: pod,
	}}
}

// serveRuntime starts a runtime with no containers at a path on the node.
func serveRuntime(ctx context.Context, h *host, socket string) *fakeRuntime {
	GinkgoHelper()
	Expect(os.MkdirAll(filepath.Dir(h.path(socket)), 0o750)).To(Succeed())
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", h.path(socket))
	Expect(err).NotTo(HaveOccurred())
	runtime := &fakeRuntime{running: map[string]*cri.Container{}, stopped: map[string]int64{}}
	server := grpc.NewServer()
	cri.RegisterRuntimeServiceServer(server, runtime)
	go func() { _ = server.Serve(listener) }()
	DeferCleanup(server.Stop)
	return runtime
}

func (r *fakeRuntime) exit(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.running, id)
}

func (r *fakeRuntime) ListContainers(_ context.Context, req *cri.ListContainersRequest) (*cri.ListContainersResponse, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	list := &cri.ListContainersResponse{}
	for _, c := range r.running {
		if labels.SelectorFromSet(req.GetFilter().GetLabelSelector()).Matches(labels.Set(c.GetLabels())) {
			list.Containers = append(list.Containers, c)
		}
	}
	return list, nil
}

func (r *fakeRuntime) StopContainer(_ context.Context, req *cri.StopContainerRequest) (*cri.StopContainerResponse, error) {
	r.exit(req.GetContainerId())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stopped[req.GetContainerId()] = req.GetTimeout()
	return &cri.StopContainerResponse{}, nil
}

// The node is a temporary folder, and no command is ever started.
var _ = Describe("a node", func() {
	var (
		h   *host
		ran []*exec.Cmd
	)
	write := func(path, content string) {
		GinkgoHelper()
		Expect(os.MkdirAll(filepath.Dir(h.path(path)), 0o750)).To(Succeed())
		Expect(os.WriteFile(h.path(path), []byte(content), 0o600)).To(Succeed())
	}
	BeforeEach(func() {
		ran = nil
		h = &host{root: GinkgoT().TempDir(), node: "cp-0", pollEvery: time.Millisecond, noticeTime: time.Hour}
		h.run = func(cmd *exec.Cmd) ([]byte, error) {
			ran = append(ran, cmd)
			return nil, nil
		}
	})

	It("has the boot ID of the node's /proc", func() {
		write("/proc/sys/kernel/random/boot_id", "boot-7\n")
		Expect(h.BootID()).To(Equal("boot-7"))
	})

	It("reads one version of the config, without the kubelet's own entries", func() {
		h.configDir = h.path("/config")
		write("/config/..old/app.conf", "workers=2")
		write("/config/..new/app.conf", "workers=8")
		write("/config/..new/.hidden", "")
		Expect(os.Symlink("..new", h.path("/config/..data"))).To(Succeed())
		Expect(h.Config()).To(Equal(map[string]string{"app.conf": "workers=8", ".hidden": ""}))
	})

	It("copies the agent for any user to run", func() {
		Expect(h.CopyAgent(h.path("/agent"))).To(Succeed())
		Expect(os.Stat(h.path("/agent"))).To(And(HaveField("Mode()", os.FileMode(0o755)), HaveField("Size()", Not(BeZero()))))
	})

	It("keeps notes, but only where a node is mounted", func() {
		Expect(h.WriteNote("kernel", []byte("first"))).To(MatchError(os.ErrNotExist))
		write("/var/lib/other", "")
		Expect(h.ReadNote("kernel")).To(BeEmpty())
		Expect(h.WriteNote("kernel", []byte("first"))).To(Succeed())
		Expect(h.WriteNote("kernel", []byte("second"))).To(Succeed())
		Expect(h.ReadNote("kernel")).To(BeEquivalentTo("second"))
		Expect(os.ReadDir(h.path(notesDir))).To(HaveLen(1))
	})

	Describe("systemd", func() {
		It("is not asked for anything where no node is mounted", func(ctx context.Context) {
			Expect(h.Reboot(ctx)).To(MatchError(ContainSubstring("has no systemctl")))
			Expect(ran).To(BeEmpty())
		})

		It("gets names as single arguments, inside the node's root", func(ctx context.Context) {
			write("/usr/bin/systemctl", "")
			Expect(h.ReloadUnits(ctx)).To(Succeed())
			Expect(h.RestartService(ctx, "-a b;c")).To(Succeed())
			Expect(h.Reboot(ctx)).To(Succeed())
			Expect(ran).To(HaveExactElements(
				HaveField("Args", []string{"/usr/bin/systemctl", "--no-ask-password", "daemon-reload"}),
				HaveField("Args", []string{"/usr/bin/systemctl", "--no-ask-password", "restart", "--", "-a b;c"}),
				HaveField("Args", []string{"/usr/bin/systemctl", "--no-ask-password", "reboot"})))
			Expect(ran).To(HaveEach(HaveField("SysProcAttr.Chroot", h.root)))
		})

		It("is asked for a reboot through the firmware", func(ctx context.Context) {
			write("/usr/bin/systemctl", "")
			Expect(h.Reboot(ctx)).To(Succeed())
			Expect(ran[0].Env).To(ContainElements("SYSTEMCTL_SKIP_AUTO_KEXEC=1", "SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1"))
		})

		It("has its complaint passed on", func(ctx context.Context) {
			write("/bin/systemctl", "")
			h.run = func(*exec.Cmd) ([]byte, error) { return []byte("Unit app not found.\n"), errors.New("exit status 5") }
			Expect(h.RestartService(ctx, "app")).To(MatchError("systemctl restart -- app: exit status 5: Unit app not found."))
		})
	})

	Describe("a static pod", func() {
		const file = "/etc/kubernetes/manifests/database.yaml"
		var runtime *fakeRuntime
		pod := func(spec string) string {
			return "{apiVersion: v1, kind: Pod, metadata: {name: etcd, namespace: kube-system}, spec: {" + spec + "}}\n"
		}
		BeforeEach(func(ctx context.Context) {
			write(file, pod("terminationGracePeriodSeconds: 45"))
			write("/var/lib/kubelet/config.yaml", "containerRuntimeEndpoint: unix:///var/run/cri")
			h.permitDir = h.path("/permit")
			write("/permit/uid", "agent")
			runtime = serveRuntime(ctx, h, "/run/cri")
			runtime.start("agent", "agent", time.Now())
			runtime.start("old", "etcd-cp-0", time.Now().Add(-time.Hour))
			runtime.start("other", "etcd-events-cp-0", time.Now().Add(-time.Hour))
		})

		It("has a digest that follows its meaning, not its layout", func() {
			before, err := h.StaticPodDigest("etcd")
			Expect(before, err).NotTo(BeEmpty())
			write(file, "# a remark\n"+pod("terminationGracePeriodSeconds:   45"))
			write("/etc/kubernetes/manifests/.backup", pod(""))
			write("/etc/kubernetes/manifests/README", "not: [a pod")
			Expect(h.StaticPodDigest("etcd")).To(Equal(before))
			write(file, pod("hostNetwork: true"))
			Expect(h.StaticPodDigest("etcd")).NotTo(Equal(before))
			Expect(h.StaticPodDigest("database")).To(BeEmpty())
		})

		It("is stopped alone, with its own grace", func(ctx context.Context) {
			Expect(h.RestartStaticPod(ctx, "etcd", allowed)).To(Succeed())
			Expect(runtime.stopped).To(Equal(map[string]int64{"old": 45}))
		})

		It("is not stopped without a permit", func(ctx context.Context) {
			expired := errors.New("expired")
			h.noticeTime = -time.Minute
			Expect(h.RestartStaticPod(ctx, "etcd", func() error { return expired })).To(MatchError(expired))
			Expect(h.AwaitStaticPod(ctx, "etcd", func() error { return expired })).To(MatchError(expired))
			Expect(runtime.stopped).To(BeEmpty())
		})

		It("is not taken for stopped on the word of another runtime", func(ctx context.Context) {
			write("/var/lib/kubelet/config.yaml", "")
			serveRuntime(ctx, h, "/run/containerd/containerd.sock").start("stranger", "stranger", time.Now())
			Expect(h.RestartStaticPod(ctx, "etcd", allowed)).To(MatchError(ContainSubstring("no container runtime that runs this pod")))
			Expect(h.AwaitStaticPod(ctx, "etcd", allowed)).To(MatchError(ContainSubstring("no container runtime that runs this pod")))

			right := serveRuntime(ctx, h, "/run/crio/crio.sock")
			right.start("agent", "agent", time.Now())
			right.start("old", "etcd-cp-0", time.Now().Add(-time.Hour))
			Expect(h.RestartStaticPod(ctx, "etcd", allowed)).To(Succeed())
			Expect(right.stopped).To(HaveKey("old"))
		})

		DescribeTable("is left running if it might not come back", func(ctx context.Context, content, complaint string) {
			write(file, content)
			Expect(h.RestartStaticPod(ctx, "etcd", allowed)).To(MatchError(ContainSubstring(complaint)))
			Expect(runtime.stopped).To(BeEmpty())
		},
			Entry("by its policy", pod("restartPolicy: OnFailure"), "restartPolicy is OnFailure"),
			Entry("for a broken manifest", "{", "no valid manifest"))

		It("is awaited until only its successor runs", func(ctx context.Context) {
			runtime.start("new", "etcd-cp-0", time.Now().Add(time.Second))
			done := make(chan error, 1)
			go func() { done <- h.AwaitStaticPod(ctx, "etcd", allowed) }()
			Consistently(done).ShouldNot(Receive())
			runtime.exit("old")
			Expect(<-done).To(Succeed())
			Expect(runtime.stopped).To(BeEmpty())
		}, NodeTimeout(time.Minute))

		It("is restarted after all if the kubelet saw no change", func(ctx context.Context) {
			h.noticeTime = -time.Minute
			Expect(h.AwaitStaticPod(ctx, "etcd", allowed)).To(Succeed())
			Expect(runtime.stopped).To(HaveKey("old"))
		})
	})
})
