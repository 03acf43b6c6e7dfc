package kubelet

import (
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/internal/cluster/model"
)

// afterHook is the least time that a container gets for stopping, however long its preStop hook took.
const afterHook = 2 * time.Second

var (
	shellFlags   = regexp.MustCompile(`^-[a-z]*c[a-z]*$`)
	separator    = regexp.MustCompile(`;|&&|\n`)
	sleepCommand = regexp.MustCompile(`^(?:exec\s+)?(?:\S*/)?sleep\s+(\d{1,9}(?:\.\d+)?)([smh]?)$`)
)

// preStop is how long the hooks of the running containers take. They all begin at once.
func (w *worker) preStop() (longest time.Duration) {
	for i := range w.containers {
		c := &w.containers[i]
		if hooks := c.spec(w.pod).Lifecycle; hooks != nil && hooks.PreStop != nil && c.status.State.Running != nil {
			d, known := sleeps(hooks.PreStop)
			if longest = max(longest, d); !known {
				w.Unmodelled(w.pod, "a preStop hook takes no time but for its plain sleeps")
			}
		}
	}
	return longest
}

// stopTimes says how long the pod's containers take to end by themselves, and when they are killed.
func stopTimes(hook, stop, grace time.Duration) (ends, killed time.Duration) {
	if hook = min(hook, grace); hook > 0 {
		grace = max(grace, hook+afterHook)
	}
	return hook + stop, grace
}

// sleeps adds up a hook's sleeps, and reports whether it does nothing else.
func sleeps(hook *corev1.LifecycleHandler) (total time.Duration, known bool) {
	if hook.Sleep != nil {
		return model.Seconds(min(hook.Sleep.Seconds, 1e9)), true
	}
	if hook.Exec == nil {
		return 0, false
	}
	words := hook.Exec.Command
	commands := []string{strings.Join(words, " ")}
	if len(words) >= 3 && strings.HasSuffix(path.Base(words[0]), "sh") && shellFlags.MatchString(words[1]) {
		commands = separator.Split(words[2], -1)
	}
	var sum float64
	known = true
	for _, command := range commands {
		command = strings.TrimSpace(command)
		if m := sleepCommand.FindStringSubmatch(command); m != nil {
			n, _ := strconv.ParseFloat(m[1], 64)
			sum += n * map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600}[m[2]]
		} else if command != "" {
			known = false
		}
	}
	return time.Duration(min(sum, 1e9) * float64(time.Second)), known
}
