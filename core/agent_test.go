package core_test

import (
	"context"
	"errors"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/agent"
)

// recordingHost lists what is done to it.
type recordingHost struct {
	config, manifests map[string]string
	broken, permit    string
	note, shared      []byte
	did               []string
	uptime, started   time.Duration
	// slow is how long each thing that is done takes.
	slow time.Duration
	held bool
}

func newRecordingHost() *recordingHost {
	return &recordingHost{uptime: time.Hour, started: time.Hour, manifests: map[string]string{}}
}

func (h *recordingHost) do(what string) error {
	if what == h.broken {
		return errors.New("broken")
	}
	h.did, h.uptime = append(h.did, what), h.uptime+h.slow
	return nil
}

func (h *recordingHost) give(permit agent.Permit) {
	var err error
	h.permit, err = permit.Encode()
	Expect(err).NotTo(HaveOccurred())
}

func (h *recordingHost) allow(until time.Duration) {
	h.give(agent.Permit{Pod: "pod", BootID: "first", Until: until})
}

func (h *recordingHost) Now() time.Time                                   { return epoch() }
func (h *recordingHost) Uptime() time.Duration                            { return h.uptime }
func (h *recordingHost) Started() time.Duration                           { return h.started }
func (h *recordingHost) Permit() (string, types.UID)                      { return h.permit, "pod" }
func (h *recordingHost) BootID() (string, error)                          { return "first", nil }
func (h *recordingHost) Config() (map[string]string, error)               { return h.config, nil }
func (h *recordingHost) CopyAgent(string) error                           { return h.do("copy") }
func (h *recordingHost) ReadNote(string) ([]byte, error)                  { return h.note, nil }
func (h *recordingHost) WriteNote(_ string, data []byte) error            { h.note = data; return nil }
func (h *recordingHost) ReadShared() ([]byte, error)                      { return h.shared, nil }
func (h *recordingHost) CanHold(context.Context) error                    { return h.do("try holding") }
func (h *recordingHost) HoldInstaller(_ context.Context, held bool) error { h.held = held; return nil }
func (h *recordingHost) Reboot(context.Context) error                     { return h.do("reboot") }
func (h *recordingHost) ReloadUnits(context.Context) error                { return h.do("reload") }
func (h *recordingHost) RestartService(_ context.Context, u string) error { return h.do(u) }
func (h *recordingHost) StaticPodDigest(name string) (string, error)      { return h.manifests[name], nil }
func (h *recordingHost) WriteShared(data []byte) error                    { h.shared = data; return nil }

func (h *recordingHost) RestartStaticPod(_ context.Context, p string, permitted func() error) error {
	if err := permitted(); err != nil {
		return err
	}
	return h.do("restart " + p)
}

func (h *recordingHost) AwaitStaticPod(_ context.Context, p string, _ func() error) error {
	return h.do("await " + p)
}

// stillWaiting stands for the exit code of an agent that has not ended.
const stillWaiting = -1

func stepAgent(ctx context.Context, a *agent.Agent) int {
	progress, err := a.Step(ctx)
	if !progress.Done && err == nil {
		return stillWaiting
	}
	return agent.ExitCode(err)
}

var _ = Describe("the agent", func() {
	var host *recordingHost
	BeforeEach(func() { host = newRecordingHost() })
	start := func(order agent.Order) *agent.Agent {
		order.Rollout = "kernel"
		encoded, err := order.Encode()
		Expect(err).NotTo(HaveOccurred())
		order, err = agent.ParseOrder(encoded)
		Expect(err).NotTo(HaveOccurred())
		return agent.New(host, order)
	}
	step := func(a *agent.Agent) int { return stepAgent(context.Background(), a) }
	run := func(order agent.Order) int {
		host.allow(time.Minute)
		return step(start(order))
	}
	reboot := agent.Order{Action: agent.ActionInterrupt, Reboot: true, BootID: "first"}
	admit := agent.Order{Action: agent.ActionAdmit, Installation: "one", ConfigHash: agent.HashConfig(nil)}
	services := agent.Order{Action: agent.ActionInterrupt, Installation: "one", Services: []string{"a", "b"}}
	staticPods := agent.Order{Action: agent.ActionInterrupt, Installation: "one", StaticPods: []string{"a", "b"}}

	DescribeTable("does nothing though it has a permit",
		func(order agent.Order, code int) {
			Expect(run(order)).To(Equal(code))
			Expect(host.did).To(BeEmpty())
		},
		Entry("in a later boot", agent.Order{Action: agent.ActionInterrupt, Reboot: true, BootID: "earlier"}, agent.ExitAlreadyRebooted),
		Entry("with another config mounted", agent.Order{Action: agent.ActionAdmit, ConfigHash: agent.HashConfig(map[string]string{"a": ""})}, agent.ExitWrongConfig),
		Entry("for an unknown action", agent.Order{Action: "Other", Reboot: true, BootID: "first"}, agent.ExitFailed),
	)

	DescribeTable("refuses an order",
		func(text, complaint string) {
			Expect(agent.ParseOrder(text)).Error().To(MatchError(ContainSubstring(complaint)))
		},
		Entry("for a service that reads as an option", `{"v":2,"rollout":"r","services":["--all"]}`, "not a valid unit name"),
		Entry("for a static pod that reads as a path", `{"v":2,"rollout":"r","staticPods":["../etcd"]}`, "not a valid pod name"),
		Entry("for a guarded pod that reads as a path", `{"v":2,"rollout":"r","guarded":["../etcd"]}`, "not a valid pod name"),
		Entry("of a later version", `{"v":3,"rollout":"r"}`, "version 3"),
	)

	DescribeTable("waits for a permit, and then gives up with nothing done",
		func(offer func()) {
			for _, order := range []agent.Order{reboot, admit, services, staticPods} {
				host = newRecordingHost()
				host.uptime += 5 * time.Second
				offer()
				a := start(order)
				Expect(a.Step(context.Background())).To(Equal(agent.Progress{Within: agent.FirstPermitTimeout - 5*time.Second}))
				host.uptime = host.started + agent.FirstPermitTimeout
				Expect(step(a)).To(Equal(agent.ExitExpired))
				Expect(host.did).To(BeEmpty())
			}
		},
		Entry("with none", func() {}),
		Entry("with one that expires this instant", func() { host.allow(5 * time.Second) }),
		Entry("with another pod's", func() { host.give(agent.Permit{Pod: "other", BootID: "first", Until: time.Hour}) }),
		Entry("with another boot's", func() { host.give(agent.Permit{Pod: "pod", BootID: "earlier", Until: time.Hour}) }),
		Entry("with one of a later version", func() { host.permit = `{"v":2,"pod":"pod","bootID":"first","until":3600000000000}` }),
		Entry("with a damaged one", func() { host.permit = "{" }),
	)

	It("reboots as soon as a permit comes", func() {
		a := start(reboot)
		Expect(step(a)).To(Equal(stillWaiting))
		host.uptime += 20 * time.Second
		host.allow(21 * time.Second)
		Expect(step(a)).To(BeZero())
		Expect(host.did).To(Equal([]string{"reboot"}))
	})

	It("uses no permit once its pod is being stopped", func() {
		ctx, cancel := context.WithCancel(context.Background())
		cancel()
		host.allow(time.Minute)
		Expect(stepAgent(ctx, start(reboot))).To(Equal(agent.ExitExpired))
		Expect(host.did).To(BeEmpty())
	})

	It("says that the node has rebooted without waiting for a permit", func() {
		Expect(step(start(agent.Order{Action: agent.ActionInterrupt, Reboot: true, BootID: "earlier"}))).To(Equal(agent.ExitAlreadyRebooted))
	})

	It("judges the config as it is when the permit comes", func() {
		a := start(admit)
		Expect(step(a)).To(Equal(stillWaiting))
		host.config = map[string]string{"a": "later"}
		host.allow(time.Minute)
		Expect(step(a)).To(Equal(agent.ExitWrongConfig))
	})

	DescribeTable("obeys the expiry of a version 1 order, and needs no permit",
		func(expires time.Time, code int, did []string) {
			order, err := agent.ParseOrder(`{"v":1,"action":"Interrupt","rollout":"kernel","revision":1,"expires":"` + expires.Format(time.RFC3339) + `","reboot":true,"bootID":"first"}`)
			Expect(err).NotTo(HaveOccurred())
			Expect(step(agent.New(host, order))).To(Equal(code))
			Expect(host.did).To(Equal(did))
		},
		Entry("in time", epoch().Add(time.Second), 0, []string{"reboot"}),
		Entry("late", epoch(), agent.ExitExpired, nil),
	)

	It("reloads systemd, and restarts each service once for an installation, however often it is asked", func() {
		order := services
		host.broken = "b"
		Expect(run(order)).To(Equal(agent.ExitFailed))
		host.broken = ""
		Expect(run(order)).To(BeZero())
		Expect(run(order)).To(BeZero())
		Expect(host.did).To(Equal([]string{"reload", "a", "reload", "b"}))

		order.Installation, host.did = "two", nil
		Expect(run(order)).To(BeZero())
		Expect(host.did).To(Equal([]string{"reload", "a", "b"}))
	})

	It("restarts nothing if the reload outlasts the permit", func() {
		host.slow = time.Minute
		Expect(run(services)).To(Equal(agent.ExitExpired))
		Expect(host.did).To(Equal([]string{"reload"}))
	})

	DescribeTable("needs a permit for each restart",
		func(order agent.Order, first []string, second string) {
			for _, renewed := range []bool{true, false} {
				host = newRecordingHost()
				host.slow = 10 * time.Second
				host.allow(time.Duration(len(first)) * host.slow)
				a := start(order)
				Expect(a.Step(context.Background())).To(Equal(agent.Progress{Within: agent.NextPermitTimeout}))
				Expect(host.did).To(Equal(first))
				host.did, host.uptime = nil, host.uptime+agent.NextPermitTimeout
				if renewed {
					host.allow(time.Hour)
					Expect(step(a)).To(BeZero())
					Expect(host.did).To(Equal([]string{second}))
				} else {
					Expect(step(a)).To(Equal(agent.ExitCutShort))
					Expect(host.did).To(BeEmpty())
				}
			}
		},
		Entry("of a service", services, []string{"reload", "a"}, "b"),
		Entry("of a static pod", staticPods, []string{"restart a"}, "restart b"),
	)

	DescribeTable("makes sure that a static pod restarts",
		func(manifest, want string) {
			order := admit
			order.StaticPods = []string{"etcd"}
			Expect(run(order)).To(BeZero())
			host.manifests["etcd"], order.Action = manifest, agent.ActionInterrupt
			Expect(run(order)).To(BeZero())
			Expect(host.did).To(Equal([]string{want}))
		},
		Entry("by itself, if the installer left the manifest alone", "", "restart etcd"),
		Entry("by the kubelet, if the installer replaced it", "new", "await etcd"),
	)

	It("tells configs apart that differ only in where a key ends", func() {
		Expect(agent.HashConfig(map[string]string{"ab": "c"})).NotTo(Equal(agent.HashConfig(map[string]string{"a": "bc"})))
	})

	Describe("as a guard", func() {
		guarded := admit
		guarded.Guarded = []string{"a", "b"}
		// Each look is by a guard that has only just started.
		holds := func(ctx context.Context) bool {
			host.started = host.uptime
			Expect(stepAgent(ctx, start(agent.Order{Action: agent.ActionGuard, Guarded: guarded.Guarded}))).To(Equal(stillWaiting))
			return host.held
		}
		BeforeEach(func() { host.manifests = map[string]string{"a": "old", "b": "old"} })

		It("holds from when the permit expires until the next, counting from admit's start", func(ctx context.Context) {
			Expect(run(guarded)).To(BeZero())
			host.uptime += time.Minute - 1
			Expect(holds(ctx)).To(BeFalse())
			host.uptime++
			Expect(holds(ctx)).To(BeTrue())
			host.allow(2 * time.Minute)
			Expect(holds(ctx)).To(BeFalse())
		})

		It("holds an installer of whose admission it knows nothing", func(ctx context.Context) {
			host.allow(time.Hour)
			Expect(holds(ctx)).To(BeTrue())
		})

		It("does not thaw because it is told to stop", func(ctx context.Context) {
			Expect(run(guarded)).To(BeZero())
			host.uptime += time.Minute
			ctx, cancel := context.WithCancel(ctx)
			cancel()
			Expect(holds(ctx)).To(BeTrue())
		})

		DescribeTable("with no permit",
			func(ctx context.Context, before, a, b string, want bool) {
				host.manifests["a"] = before
				Expect(run(guarded)).To(BeZero())
				host.uptime += time.Minute
				host.manifests = map[string]string{"a": a, "b": b}
				Expect(holds(ctx)).To(Equal(want))
			},
			Entry("holds while a member is still to be restarted", "old", "new", "old", true),
			Entry("lets go once all are replaced", "old", "new", "new", false),
			Entry("lets a manifest be put back", "old", "", "old", false),
			Entry("holds though a manifest could never be found", "", "", "old", true),
		)

		It("keeps the installer from starting where it could not hold it", func() {
			host.broken = "try holding"
			Expect(run(guarded)).To(Equal(agent.ExitFailed))
		})

		It("does not let the installer start on a permit that expired during admission", func() {
			host.slow = time.Minute
			Expect(run(guarded)).To(Equal(agent.ExitExpired))
		})
	})
})
