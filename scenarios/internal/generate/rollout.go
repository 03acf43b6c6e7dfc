package generate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/pick"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
)

func (b *builder) drawRollout(d drawer, name string) {
	r := &rollout{name: name, at: d.seconds(0, 0, 3, 10)}
	s := &r.spec
	s.NodeSelector = *matching(roleLabel, memberRole)
	if !b.staticEtcd && d.OneIn(4) {
		s.NodeSelector = metav1.LabelSelector{}
	} else if b.zoned && d.OneIn(4) {
		s.NodeSelector = *matching(zoneLabel, "west")
	}
	s.Installer.Image = installerImage(name, "v1")
	if !d.OneIn(6) {
		s.Interrupt = b.drawInterrupt(d)
	}
	if d.OneIn(2) {
		s.Config = map[string]string{drawKey(d): "1", drawKey(d): "1"}
		if d.OneIn(2) {
			s.ConfigInterrupts = map[string]v1alpha1.Interrupt{drawGlob(d): *b.drawInterrupt(d)}
		}
	}
	if d.OneIn(3) {
		s.MaxUnavailable = drawMaxUnavailable(d)
	}
	if d.OneIn(3) {
		s.ProgressDeadline = d.duration(20, 45, 100, 200)
	}
	if d.OneIn(10) {
		s.RevisionHistoryLimit = new(pick.One[int32](d, 0, 1))
	}
	if slices.Contains(b.workloads, namespacedName{appsNamespace, trainingApp}) && d.OneIn(2) {
		s.ProtectedPods = matching("app", trainingApp)
	}
	if !b.incidentOnly && d.OneIn(3) {
		drawDrain(d, &s.Drain)
	}
	if !b.incidentOnly && d.OneIn(3) {
		b.drawSafetyFields(d, r)
	}
	if !b.incidentOnly && d.OneIn(3) {
		b.drawFleetFields(d, r)
	}
	s.Drain.PreferUpdatedNodes = d.OneIn(5)
	// Without drain.force, a pod that has no controller blocks most rollouts for good.
	if b.hasBarePod && s.Drain.Force == nil && (b.incidentOnly || !d.OneIn(6)) {
		s.Drain.Force = new(true)
	}
	b.rollouts = append(b.rollouts, r)
}

func (r *rollout) apply() scenario.Step {
	return scenario.Step{At: r.at, Apply: scenario.ManifestOf(&v1alpha1.NodeRollout{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.GroupVersion.String(), Kind: rolloutKind},
		ObjectMeta: metav1.ObjectMeta{Name: r.name},
		Spec:       r.spec,
	})}
}

const (
	skipIfImage  = "example.test/patched:v1"
	gateImage    = "example.test/gate:v1"
	startupTaint = "example.test/not-set-up"
)

func installerImage(rollout, version string) string {
	return "example.test/" + rollout + "-installer:" + version
}

func configKeys() []string     { return []string{"app.conf", "net.conf", "etcd.yaml"} }
func drawKey(d drawer) string  { return pick.One(d, configKeys()...) }
func drawGlob(d drawer) string { return pick.One(d, "*.conf", "app.*", "*.yaml", "net.conf") }

func drawMaxUnavailable(d drawer) *intstr.IntOrString {
	return new(intstr.Parse(pick.One(d, "1", "2", "2", "3", "34%", "50%", "100%")))
}

func (b *builder) drawInterrupt(d drawer) *v1alpha1.Interrupt {
	switch n := d.IntN(6); {
	case n == 3:
		return &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartServices, Services: []string{pick.One(d, "app", "kubelet")}, Drain: pick.One(d, nil, nil, new(false))}
	case n > 3 && b.staticEtcd:
		return &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}}
	default:
		return &v1alpha1.Interrupt{Type: v1alpha1.InterruptReboot}
	}
}

func drawDrain(d drawer, drain *v1alpha1.Drain) {
	for _, option := range []**bool{&drain.Force, &drain.DeleteEmptyDirData, &drain.IgnoreDaemonSets} {
		if d.OneIn(3) {
			*option = new(false)
		}
	}
	drain.DisableEviction = d.OneIn(4)
	if d.OneIn(2) {
		drain.Timeout = d.duration(20, 90)
	}
	if d.OneIn(4) {
		drain.GracePeriod = d.duration(0, 1.5, 20)
	}
}

// drawSafetyFields sets the fields that stop a bad change early.
func (b *builder) drawSafetyFields(d drawer, r *rollout) {
	s := &r.spec
	if d.OneIn(3) {
		s.Verify = &v1alpha1.Container{Program: v1alpha1.Program{Image: "example.test/verify:v1"}}
		if d.OneIn(3) {
			s.Verify.Env = b.failOn(d)
		}
	}
	if d.OneIn(4) {
		s.SkipIf = &v1alpha1.Container{Program: v1alpha1.Program{Image: skipIfImage, Env: b.failOn(d)}}
	}
	if d.OneIn(6) {
		s.Installer.Env = b.failOn(d)
	}
	if d.OneIn(3) {
		s.Soak = d.duration(20, 90, 200)
	}
	if d.OneIn(3) {
		s.Canary, s.MaxUnavailable = pick.One[int32](d, 1, 2), drawMaxUnavailable(d)
	}
	if d.OneIn(3) {
		s.MaxFailures, s.MaxUnavailable = new(pick.One[int32](d, 1, 2)), drawMaxUnavailable(d)
	}
	if b.zoned && d.OneIn(2) {
		s.TopologyKey, s.MaxUnavailable = zoneLabel, drawMaxUnavailable(d)
	}
	if d.OneIn(4) {
		// A simulated run begins as a Friday turns to Saturday in UTC.
		s.Windows = []v1alpha1.Window{pick.One(d,
			v1alpha1.Window{Start: "00:04", End: "24:00"},
			v1alpha1.Window{Start: "00:03", End: "00:05", Days: []v1alpha1.Day{"Sat"}},
			v1alpha1.Window{Start: "23:00", End: "00:02", Days: []v1alpha1.Day{"Friday"}},
			v1alpha1.Window{Start: "23:00", End: "01:00", Days: []v1alpha1.Day{"Sat"}},
			v1alpha1.Window{Start: "19:02", End: "19:07", Days: []v1alpha1.Day{"Fri"}, TimeZone: "America/New_York"},
		)}
	}
}

// drawFleetFields sets the fields that fit a rollout into a fleet that is in use.
func (b *builder) drawFleetFields(d drawer, r *rollout) {
	s := &r.spec
	if d.OneIn(4) {
		s.RepeatInterval = d.duration(600, 720)
	}
	if s.Interrupt != nil && d.OneIn(4) {
		s.Installer = v1alpha1.Container{}
	}
	if d.OneIn(4) {
		s.Gate = &v1alpha1.Container{Program: v1alpha1.Program{Image: gateImage}}
		if d.OneIn(2) {
			s.Gate.Env = b.failOn(d)
		}
	}
	if d.OneIn(4) {
		s.StartupTaints = []string{startupTaint}
	}
	if len(b.rollouts) > 0 && d.OneIn(2) {
		s.DependsOn = []v1alpha1.Dependency{dependency(d, pick.One(d, b.rollouts...).name)}
	} else if d.OneIn(10) {
		// This rollout may never be created, or may be part of a cycle.
		s.DependsOn = []v1alpha1.Dependency{dependency(d, "tuning")}
	}
	if d.OneIn(2) {
		s.Drain.LoadBalancerDelay = d.duration(45, 20, 0)
	}
	if d.OneIn(4) {
		s.Drain.ReplacementTimeout = d.duration(0, 30, 200)
	}
	if len(b.daemons) > 0 && !d.OneIn(4) {
		app := pick.One(d, b.daemons...)
		s.Drain.DaemonSets = []v1alpha1.DaemonSetReference{{Namespace: app.namespace, Name: app.name}}
	}
}

func dependency(d drawer, name string) v1alpha1.Dependency {
	return v1alpha1.Dependency{Name: name, Scope: pick.One(d, "", v1alpha1.ScopeSameNode)}
}

func (b *builder) failOn(d drawer) []corev1.EnvVar {
	return []corev1.EnvVar{{Name: machine.FailOnEnv, Value: pick.One(d, "*", pick.One(d, b.nodes...), "*-[02]")}}
}
