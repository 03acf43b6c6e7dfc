package scenarios_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/quorate-dev/quorate/core"
	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/core/decision"
	"github.com/quorate-dev/quorate/core/nodestate"
	"github.com/quorate-dev/quorate/harness"
	"github.com/quorate-dev/quorate/scenarios"
)

// baseScenario takes more fields of a rollout's spec, and more steps.
const baseScenario = `
apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: base}
duration: 40m
cluster:
  nodes:
    - {name: east, count: 2, labels: {zone: east}}
    - {name: west, count: 1, labels: {zone: west}}
  objects:
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web, namespace: apps}
      spec:
        replicas: 3
        selector: {matchLabels: {app: web}}
        template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: example.test/app:v1}]}}
steps:
  - at: 0s
    apply:
      apiVersion: quorate.dev/v1alpha1
      kind: NodeRollout
      metadata: {name: kernel}
      spec: {nodeSelector: {}, installer: {image: example.test/installer:v1}, interrupt: {type: Reboot}, %s}
  %s
`

type (
	spec    = v1alpha1.NodeRolloutSpec
	mistake func(*core.Options)
)

// misreading edits what live reads return.
type misreading struct {
	client.Reader
	edit func(client.Object)
}

func (r misreading) Get(ctx context.Context, key client.ObjectKey, obj client.Object, opts ...client.GetOption) error {
	err := r.Reader.Get(ctx, key, obj, opts...)
	r.edit(obj)
	return err
}

func (r misreading) List(ctx context.Context, list client.ObjectList, opts ...client.ListOption) error {
	err := r.Reader.List(ctx, list, opts...)
	if rollouts, ok := list.(*v1alpha1.NodeRolloutList); ok {
		for i := range rollouts.Items {
			r.edit(&rollouts.Items[i])
		}
	}
	return err
}

// miswriting edits what is created, and takes a patch's answer for a read.
type miswriting struct {
	client.Client
	create, answer func(client.Object)
}

func (c miswriting) Create(ctx context.Context, obj client.Object, opts ...client.CreateOption) error {
	c.create(obj)
	return c.Client.Create(ctx, obj, opts...)
}

func (c miswriting) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	err := c.Client.Patch(ctx, obj, patch, opts...)
	c.answer(obj)
	return err
}

// hoarding deletes nothing but pods.
type hoarding struct{ client.Client }

func (c hoarding) Delete(ctx context.Context, obj client.Object, opts ...client.DeleteOption) error {
	if _, ok := obj.(*corev1.Pod); !ok {
		return nil
	}
	return c.Client.Delete(ctx, obj, opts...)
}

// miswording edits the text of each patch.
type miswording struct {
	client.Client
	from, to string
}

func (c miswording) Patch(ctx context.Context, obj client.Object, patch client.Patch, opts ...client.PatchOption) error {
	data, err := patch.Data(obj)
	if err != nil {
		return err
	}
	return c.Client.Patch(ctx, obj, client.RawPatch(patch.Type(), bytes.ReplaceAll(data, []byte(c.from), []byte(c.to))), opts...)
}

func miswords(from, to string) mistake {
	return func(o *core.Options) { o.Client = miswording{o.Client, from, to} }
}

// littering deletes nothing.
type littering struct{ client.Client }

func (littering) Delete(context.Context, client.Object, ...client.DeleteOption) error { return nil }

func only[T client.Object](edit func(T)) func(client.Object) {
	return func(obj client.Object) {
		if typed, ok := obj.(T); ok {
			edit(typed)
		}
	}
}

func misreads(edit func(*spec)) mistake {
	return func(o *core.Options) {
		read := only(func(r *v1alpha1.NodeRollout) { edit(&r.Spec) })
		o.APIReader, o.Client = misreading{o.APIReader, read}, miswriting{o.Client, func(client.Object) {}, read}
	}
}

func installs(edit func(*corev1.Container)) mistake {
	return func(o *core.Options) {
		o.Client = miswriting{o.Client, only(func(p *corev1.Pod) {
			if p.Labels[v1alpha1.LabelStage] == v1alpha1.PodStageInstall {
				edit(&p.Spec.Containers[0])
			}
		}), func(client.Object) {}}
	}
}

func decides(edit func(*decision.Step)) mistake {
	return func(o *core.Options) {
		o.Customize = func(p *core.Parts) {
			p.Decide = func(seen decision.Observation) decision.Step {
				step := decision.Decide(seen)
				edit(&step)
				return step
			}
		}
	}
}

// rewrites edits each rollout's status on its way out.
func rewrites(edit func(*v1alpha1.NodeRolloutStatus)) mistake {
	return func(o *core.Options) {
		o.Customize = func(p *core.Parts) {
			write := p.WriteStatus
			p.WriteStatus = func(ctx context.Context, before, after client.Object) error {
				only(func(r *v1alpha1.NodeRollout) { edit(&r.Status) })(after)
				return write(ctx, before, after)
			}
		}
	}
}

// sees edits what the decision about a node is made on.
func sees(edit func(*decision.Observation)) mistake {
	return func(o *core.Options) {
		o.Customize = func(p *core.Parts) {
			p.Decide = func(seen decision.Observation) decision.Step {
				edit(&seen)
				return decision.Decide(seen)
			}
		}
	}
}

func takesBackDeadlines(o *core.Options) {
	o.Customize = func(p *core.Parts) {
		write := p.WriteStatus
		p.WriteStatus = func(ctx context.Context, before, after client.Object) error {
			if was, ok := before.(*v1alpha1.NodeRolloutRevision); ok && meta.IsStatusConditionFalse(was.Status.Conditions, v1alpha1.ConditionProgressing) {
				now := after.(*v1alpha1.NodeRolloutRevision)
				meta.FindStatusCondition(now.Status.Conditions, v1alpha1.ConditionProgressing).Reason = v1alpha1.ReasonRollingOut
			}
			return write(ctx, before, after)
		}
	}
}

const (
	check   = "{image: example.test/check:v1}"
	failing = `{image: example.test/check:v1, command: ["false"]}`
	// installing opens a step that fires while an installer runs.
	installing = `- {when: {kind: Pod, namespace: quorate-system, cel: 'objects.exists(p, p.status.phase == "Running")'}, `
	barePod    = "- {at: 0s, apply: {apiVersion: v1, kind: Pod, metadata: {name: bare}, spec: {nodeName: west-0, containers: [{name: app, image: example.test/app:v1}]}}}"
)

// The variants show that each invariant can fail. These mistakes reach the clauses that no variant does.
var _ = DescribeTable("core's invariants pass core, and fail a controller that",
	func(fields, steps string, wrong mistake, invariant, words string) {
		file := filepath.Join(GinkgoT().TempDir(), "scenario.yaml")
		Expect(os.WriteFile(file, fmt.Appendf(nil, baseScenario, fields, steps), 0o600)).To(Succeed())
		op := scenarios.Operators()[0]
		harness.Run(GinkgoT(), op, file)

		op.Setup = func(ctx context.Context, mgr manager.Manager) error {
			options := core.Options{Client: mgr.GetClient(), APIReader: mgr.GetAPIReader()}
			wrong(&options)
			return core.Setup(ctx, mgr, options)
		}
		Expect(failuresOf(func(t harness.T) { harness.Run(t, op, file) })).To(MatchRegexp(invariant + " at .*" + words))
	},
	Entry("rounds a percentage up", `maxUnavailable: "50%"`, "",
		misreads(func(s *spec) { s.MaxUnavailable = new(intstr.FromInt32(2)) }), "DisruptionBudget", "allows 1"),
	Entry("evicts a bare pod without force", "", barePod,
		misreads(func(s *spec) { s.Drain.Force = new(true) }), "DrainBeforeReboot", "without drain.force"),
	Entry("evicts a protected pod", "protectedPods: {matchLabels: {app: web}}", "",
		misreads(func(s *spec) { s.ProtectedPods = nil }), "DrainBeforeReboot", "is protected"),
	Entry("deletes where it should evict", "", "",
		misreads(func(s *spec) { s.Drain.DisableEviction = true }), "DrainBeforeReboot", "bypassing"),
	Entry("never uncordons", "", "", miswords(`"unschedulable":false`, `"unschedulable":true`), "CordonOwnership", "still has the controller's cordon"),
	Entry("leaves its marks on", "", "", miswords(`do-not-disrupt":null`, `do-not-disrupt":"true"`), "KeptFromAutoscalers", "where it had been"),
	Entry("runs another image", "", "",
		installs(func(c *corev1.Container) { c.Image = "example.test/other:v1" }), "InstalledAsRecorded", "not that revision's"),
	Entry("mounts no config", "config: {a: b}", "",
		installs(func(c *corev1.Container) { c.VolumeMounts = nil }), "InstalledAsRecorded", "read a as"),
	Entry("leaves the reboot out", "", "",
		misreads(func(s *spec) { s.Interrupt = nil }), "InstalledAsRecorded", "has not rebooted"),
	Entry("reboots for any key", "", "- {at: 10m, patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {a: b}}}}}",
		misreads(func(s *spec) { s.ConfigInterrupts = map[string]v1alpha1.Interrupt{"*": *s.Interrupt} }), "NoNeedlessInterrupt", "does not call for"),
	Entry("forgets a node", "", "",
		misreads(func(s *spec) { s.NodeSelector.MatchLabels = map[string]string{"zone": "east"} }), "RolloutCompletes", "not all of its nodes"),
	Entry("keeps too much history", "revisionHistoryLimit: 0", "- {at: 10m, patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {a: b}}}}}",
		mistake(func(o *core.Options) { o.Client = hoarding{o.Client} }), "RolloutCompletes", "revisionHistoryLimit"),
	Entry("never lets a node go", "", "", decides(func(s *decision.Step) {
		if s.Need == 0 && s.Work == nil {
			s.Work = &nodestate.Work{Rollout: "kernel", Revision: 1, Stage: nodestate.StageHolding}
		}
	}), "RolloutCompletes", "no progress"),
	Entry("keeps a cordon through a pause", "", "- {at: 5s, patch: {kind: NodeRollout, name: kernel, merge: {spec: {paused: true}}}}",
		decides(func(s *decision.Step) {
			if s.Cordon == decision.LiftCordon {
				s.Cordon, s.Work = decision.KeepCordon, &nodestate.Work{Rollout: "kernel", Revision: 1, Stage: nodestate.StageHolding}
			}
		}), "RolloutCompletes", "keeps a node cordoned"),
	Entry("ignores the deadline", "progressDeadline: 1m", "",
		misreads(func(s *spec) { s.ProgressDeadline = nil }), "DeadlineReported", "does not say so"),
	Entry("takes a missed deadline back", "progressDeadline: 1m", "", mistake(takesBackDeadlines), "DeadlineReported", "took back"),
	Entry("ignores a pause", "paused: true", "", misreads(func(s *spec) { s.Paused = false }), "LeftAlone", "was paused"),
	Entry("installs whatever skipIf says", "skipIf: "+check, "", decides(func(s *decision.Step) {
		if s.Record.Skipped {
			s.Record = nodestate.Record{NeededRevision: 1}
		}
	}), "LeftAlone", "needs nothing"),
	Entry("leaves verify out", "verify: "+check, "", misreads(func(s *spec) { s.Verify = nil }), "VerifiedAndSoaked", "before verify"),
	Entry("leaves the soak out", "soak: 5m", "", misreads(func(s *spec) { s.Soak = nil }), "VerifiedAndSoaked", "of its 5m0s soak"),
	Entry("has no canary", "canary: 1, maxUnavailable: 2", "", misreads(func(s *spec) { s.Canary = 0 }), "CanaryFirst", "0 of its 1"),
	Entry("goes on after failures", "maxFailures: 1, verify: "+failing,
		"- {at: 5m, patch: {kind: NodeRollout, name: kernel, merge: {spec: {maxUnavailable: 3}}}}",
		misreads(func(s *spec) { s.MaxFailures = new(int32(9)) }), "StopsOnFailures", "1 had failed"),
	Entry("ignores a time zone", `windows: [{start: "00:00", end: "02:00", timeZone: Asia/Tokyo}]`, "",
		misreads(func(s *spec) { s.Windows[0].TimeZone = "" }), "WithinWindows", "none of its windows"),
	Entry("ignores zones", "topologyKey: zone, maxUnavailable: 3", "",
		misreads(func(s *spec) { s.TopologyKey = "" }), "OneZoneAtATime", `zone "west"`),
	Entry("takes nodes by name, whatever their zone", "topologyKey: zone",
		"- {at: 0s, patch: {kind: Node, name: west-0, merge: {metadata: {labels: {zone: central}}}}}",
		misreads(func(s *spec) { s.TopologyKey = "" }), "WorstFirst", "west-0 was ahead of it"),
	Entry("cuts a grace period short", "drain: {gracePeriod: 20s}", "",
		misreads(func(s *spec) { s.Drain.GracePeriod.Duration = time.Second }), "DrainBeforeReboot", "owed 20 s"),
	Entry("gives a drain up early", "drain: {timeout: 1h}", barePod,
		misreads(func(s *spec) { s.Drain.Timeout.Duration = time.Minute }), "DrainBeforeReboot", "had not passed"),
	Entry("installs without asking skipIf", "skipIf: "+check, "", misreads(func(s *spec) { s.SkipIf = nil }), "StopsOnFailures", "to an answer"),
	Entry("stops an installer for a pause", "", installing+"patch: {kind: NodeRollout, name: kernel, merge: {spec: {paused: true}}}}",
		sees(func(o *decision.Observation) {
			if o.Intent == decision.Paused {
				o.Intent = decision.Withdrawn
			}
		}), "InstallerFinishes", "deleted a running installer"),
	Entry("retries at once", "verify: "+failing, "", decides(func(s *decision.Step) {
		if s.Work != nil && !s.Work.NotBefore.IsZero() {
			s.Work.NotBefore, s.After = time.Time{}, time.Second
		}
	}), "RetriedWithBackoff", "where the backoff is"),
	Entry("takes an accepted reboot for done", "", "- {at: 0s, badReboot: {mode: Late, delay: 3m}}",
		sees(func(o *decision.Observation) {
			if order := o.Work.Order; order != nil && order.BootID != "" && !order.AwaitingPermit && o.Now.Sub(order.At) > time.Minute {
				o.Node = o.Node.DeepCopy()
				o.Node.Status.NodeInfo.BootID = "another"
			}
		}), "SlotKept", "still to come"),
	Entry("lets a soak run on", "soak: 1m", "", decides(func(s *decision.Step) {
		if s.Work != nil && s.Work.Stage == nodestate.StageSoaking {
			s.After = 4 * time.Minute
		}
	}), "NoNeedlessWait", "end a soak"),
	Entry("never times a drain out", "drain: {timeout: 10s}", barePod,
		misreads(func(s *spec) { s.Drain.Timeout = nil }), "NoNeedlessWait", "time a drain out"),
	Entry("fails an installer that has time left", "", "", decides(func(s *decision.Step) {
		if s.Permit != nil && s.Work.Order.Stage == v1alpha1.PodStageInstall {
			s.Work.Failure.Reason = v1alpha1.ReasonInstallerFailed
		}
	}), "StatusTrue", "had time left"),
	Entry("gives a node back for nothing", "", "", decides(func(s *decision.Step) {
		if s.Work != nil && s.Work.Stage == nodestate.StageInterrupting {
			*s = decision.Step{Record: s.Record, Cordon: decision.LiftCordon}
		}
	}), "SeenThrough", "nothing stood in its way"),
	Entry("takes a soaking node past a new revision's canary", "canary: 1, soak: 5m",
		"- {at: 4m, patch: {kind: NodeRollout, name: kernel, merge: {spec: {config: {a: b}}}}}",
		sees(func(o *decision.Observation) {
			o.Spec = o.Spec.DeepCopy()
			o.Spec.Canary = 0
		}), "SeenThrough", "had to wait its turn"),
	Entry("gives another stage than it is at", "", "", miswords(`\"Installing\"`, `\"Verifying\"`), "StatusTrue", "that of the stage install"),
	Entry("leaves out the exit code", "verify: "+failing, "", miswords("exit code 1", "an error"), "StatusTrue", "neither its exit code"),
	Entry("calls a Ready node NotReady", "", barePod, miswords("DrainBlocked", "NodeNotReady"), "StatusTrue", "the node was Ready"),
	Entry("relies on events alone", "", "", decides(func(s *decision.Step) { s.After = 0 }), "NoNeedlessWait", "should look again after"),
	Entry("forgets what an installer has touched", "", "", decides(func(s *decision.Step) {
		if s.Record.Staged != nil {
			s.Record.Content = nodestate.Content{}
		}
	}), "InstalledAsRecorded", "may have changed it"),
	Entry("soaks unasked", "", "", misreads(func(s *spec) { s.Soak = &metav1.Duration{Duration: time.Minute} }), "VerifiedAndSoaked", "asks for none"),
	Entry("keeps its pods", "", "", mistake(func(o *core.Options) { o.Client = littering{o.Client} }), "NothingLeftBehind", "has no purpose"),
	Entry("miscounts its nodes", "", "", rewrites(func(s *v1alpha1.NodeRolloutStatus) { s.Nodes = 7 }), "StatusTrue", "of 7 nodes"),
	Entry("names nothing that it waits for", "", barePod,
		rewrites(func(s *v1alpha1.NodeRolloutStatus) { s.Waiting = nil }), "StatusTrue", "what node west-0 waits for"),
)
