package generate

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
	"github.com/quorate-dev/quorate/harness/scenario"
	"github.com/quorate-dev/quorate/scenarios/internal/machine"
)

func (w *world) drawRollout(d dice, name string) {
	r := &rollout{name: name, at: d.seconds(0, 0, 3, 10)}
	s := &r.spec
	s.NodeSelector = *matching(roleLabel, memberRole)
	if !w.static && d.oneIn(4) {
		s.NodeSelector = metav1.LabelSelector{}
	} else if w.zoned && d.oneIn(4) {
		s.NodeSelector = *matching(zoneLabel, "west")
	}
	s.Installer.Image = installerImage(name, "v1")
	if !d.oneIn(6) {
		s.Interrupt = w.drawInterrupt(d)
	}
	if d.oneIn(2) {
		s.Config = map[string]string{drawKey(d): "1", drawKey(d): "1"}
		if d.oneIn(2) {
			s.ConfigInterrupts = map[string]v1alpha1.Interrupt{drawGlob(d): *w.drawInterrupt(d)}
		}
	}
	if d.oneIn(3) {
		s.MaxUnavailable = drawBudget(d)
	}
	if d.oneIn(3) {
		s.ProgressDeadline = d.span(20, 45, 100, 200)
	}
	if d.oneIn(10) {
		s.RevisionHistoryLimit = new(pick[int32](d, 0, 1))
	}
	if slices.Contains(w.workloads, named{appsSpace, trainingApp}) && d.oneIn(2) {
		s.ProtectedPods = matching("app", trainingApp)
	}
	if !w.plain && d.oneIn(3) {
		drawDrain(d, &s.Drain)
	}
	if !w.plain && d.oneIn(3) {
		w.drawCaution(d, r)
	}
	if !w.plain && d.oneIn(3) {
		w.drawFleetFields(d, r)
	}
	s.Drain.PreferUpdatedNodes = d.oneIn(5)
	// Without force, a pod that has no controller ends most stories at its node.
	if w.bare && s.Drain.Force == nil && (w.plain || !d.oneIn(6)) {
		s.Drain.Force = new(true)
	}
	w.rollouts = append(w.rollouts, r)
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

func configKeys() []string   { return []string{"app.conf", "net.conf", "etcd.yaml"} }
func drawKey(d dice) string  { return pick(d, configKeys()...) }
func drawGlob(d dice) string { return pick(d, "*.conf", "app.*", "*.yaml", "net.conf") }

func drawBudget(d dice) *intstr.IntOrString {
	return new(intstr.Parse(pick(d, "1", "2", "2", "3", "34%", "50%", "100%")))
}

func (w *world) drawInterrupt(d dice) *v1alpha1.Interrupt {
	switch n := d.below(6); {
	case n == 3:
		return &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartServices, Services: []string{pick(d, "app", "kubelet")}, Drain: pick(d, nil, nil, new(false))}
	case n > 3 && w.static:
		return &v1alpha1.Interrupt{Type: v1alpha1.InterruptRestartStaticPods, StaticPods: []string{"etcd"}}
	default:
		return &v1alpha1.Interrupt{Type: v1alpha1.InterruptReboot}
	}
}

func drawDrain(d dice, drain *v1alpha1.Drain) {
	for _, option := range []**bool{&drain.Force, &drain.DeleteEmptyDirData, &drain.IgnoreDaemonSets} {
		if d.oneIn(3) {
			*option = new(false)
		}
	}
	drain.DisableEviction = d.oneIn(4)
	if d.oneIn(2) {
		drain.Timeout = d.span(20, 90)
	}
	if d.oneIn(4) {
		drain.GracePeriod = d.span(0, 1.5, 20)
	}
}

// drawCaution sets the fields that stop a bad change early.
func (w *world) drawCaution(d dice, r *rollout) {
	s := &r.spec
	if d.oneIn(3) {
		s.Verify = &v1alpha1.Container{Program: v1alpha1.Program{Image: "example.test/verify:v1"}}
		if d.oneIn(3) {
			s.Verify.Env = w.failOn(d)
		}
	}
	if d.oneIn(4) {
		s.SkipIf = &v1alpha1.Container{Program: v1alpha1.Program{Image: skipIfImage, Env: w.failOn(d)}}
	}
	if d.oneIn(6) {
		s.Installer.Env = w.failOn(d)
	}
	if d.oneIn(3) {
		s.Soak = d.span(20, 90, 200)
	}
	if d.oneIn(3) {
		s.Canary, s.MaxUnavailable = pick[int32](d, 1, 2), drawBudget(d)
	}
	if d.oneIn(3) {
		s.MaxFailures, s.MaxUnavailable = new(pick[int32](d, 1, 2)), drawBudget(d)
	}
	if w.zoned && d.oneIn(2) {
		s.TopologyKey, s.MaxUnavailable = zoneLabel, drawBudget(d)
	}
	if d.oneIn(4) {
		// A simulated run begins as a Friday turns to Saturday in UTC.
		s.Windows = []v1alpha1.Window{pick(d,
			v1alpha1.Window{Start: "00:04", End: "24:00"},
			v1alpha1.Window{Start: "00:03", End: "00:05", Days: []v1alpha1.Day{"Sat"}},
			v1alpha1.Window{Start: "23:00", End: "00:02", Days: []v1alpha1.Day{"Friday"}},
			v1alpha1.Window{Start: "23:00", End: "01:00", Days: []v1alpha1.Day{"Sat"}},
			v1alpha1.Window{Start: "19:02", End: "19:07", Days: []v1alpha1.Day{"Fri"}, TimeZone: "America/New_York"},
		)}
	}
}

// drawFleetFields sets those that fit a rollout into a fleet that is in use.
func (w *world) drawFleetFields(d dice, r *rollout) {
	s := &r.spec
	if d.oneIn(4) {
		s.RepeatInterval = d.span(600, 720)
	}
	if s.Interrupt != nil && d.oneIn(4) {
		s.Installer = v1alpha1.Container{}
	}
	if d.oneIn(4) {
		s.Gate = &v1alpha1.Container{Program: v1alpha1.Program{Image: gateImage}}
		if d.oneIn(2) {
			s.Gate.Env = w.failOn(d)
		}
	}
	if d.oneIn(4) {
		s.StartupTaints = []string{startupTaint}
	}
	if len(w.rollouts) > 0 && d.oneIn(2) {
		s.DependsOn = []v1alpha1.Dependency{dependency(d, pick(d, w.rollouts...).name)}
	} else if d.oneIn(10) {
		// This one may never come, or may depend on its dependant.
		s.DependsOn = []v1alpha1.Dependency{dependency(d, "tuning")}
	}
	if d.oneIn(2) {
		s.Drain.LoadBalancerDelay = d.span(45, 20, 0)
	}
	if d.oneIn(4) {
		s.Drain.ReplacementTimeout = d.span(0, 30, 200)
	}
	if len(w.daemons) > 0 && !d.oneIn(4) {
		app := pick(d, w.daemons...)
		s.Drain.DaemonSets = []v1alpha1.DaemonSetReference{{Namespace: app.namespace, Name: app.name}}
	}
}

func dependency(d dice, name string) v1alpha1.Dependency {
	return v1alpha1.Dependency{Name: name, Scope: pick(d, "", v1alpha1.ScopeSameNode)}
}

func (w *world) failOn(d dice) []corev1.EnvVar {
	return []corev1.EnvVar{{Name: machine.FailOnEnv, Value: pick(d, "*", pick(d, w.nodes...), "*-[02]")}}
}
