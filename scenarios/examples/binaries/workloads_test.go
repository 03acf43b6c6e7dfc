package binaries_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

// echoes has a server in a StatefulSet on n-0, and a caller on n-1.
const echoes = `duration: 5m
timing: {reboot: 5s}
cluster:
  nodes: [{name: n, count: 2}]
  objects:
    - {apiVersion: v1, kind: Service, metadata: {name: echo}, spec: {selector: {app: echo}, ports: [{port: 7}]}}
    - apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: echo}
      spec:
        selector: {matchLabels: {app: echo}}
        template:
          metadata: {labels: {app: echo}}
          spec:
            nodeName: n-0
            volumes: [{name: data, hostPath: {path: /var/echo, type: DirectoryOrCreate}}]
            containers: [{name: c, image: echo, volumeMounts: [{name: data, mountPath: /data}], livenessProbe: {tcpSocket: {port: 7}}}]
    - {apiVersion: v1, kind: Pod, metadata: {name: caller}, spec: {nodeName: n-1, containers: [{name: c, image: echo, args: ["echo:7"]}]}}
steps:
`

func echoUser(t *testing.T) *user {
	u := newUser(t)
	dir, err := filepath.Abs(".")
	u.Expect(err).NotTo(HaveOccurred())
	u.write("quorate.yaml", fmt.Sprintf("apiVersion: quorate.dev/v1alpha1\nkind: Operator\nmetadata: {name: echo}\nimages:\n"+
		"  - &echo {image: echo, dir: %q, go: ./testdata/echo, workload: true}\n  - {<<: *echo, image: client, client: true}\n", dir))
	return u
}

// said is a workload's line, from time zero on.
type said struct {
	At   float64
	Text string
}

// logged returns the lines that begin with a word.
func (u *user) logged(word string) (lines []said) {
	data, err := os.ReadFile(filepath.Join(u.dir, "out", u.results()[0].Trace))
	u.Expect(err).NotTo(HaveOccurred())
	tr, err := trace.Read(bytes.NewReader(data))
	u.Expect(err).NotTo(HaveOccurred())
	for _, e := range tr.Events {
		if e.Log == nil || e.At < 0 {
			continue
		}
		if rest, found := strings.CutPrefix(e.Log.Message, word); found {
			lines = append(lines, said{e.At, strings.TrimSpace(rest)})
		}
	}
	return lines
}

func between(lines []said, from, to float64) []said {
	return slices.DeleteFunc(slices.Clone(lines), func(s said) bool { return s.At < from || s.At > to })
}

func took(matcher OmegaMatcher) OmegaMatcher {
	return WithTransform(func(s said) (time.Duration, error) { return time.ParseDuration(s.Text) }, matcher)
}

func TestLinksHoldBackAndDeliver(t *testing.T) {
	u := echoUser(t)
	u.run(0, echoes+`
  - {at: 10s, partition: {nodes: [n-0], for: 20s}}
  - {at: 50s, partition: {nodes: [n-0], oneWay: true, for: 20s}}
  - {at: 90s, networkDelay: {node: n-1, delay: 200ms, for: 20s}}
  - {at: 130s, pauseNode: {node: n-0, for: 80s}}
`)
	heard, echoed := u.logged("heard"), u.logged("echo")
	u.Expect(between(echoed, 0, 10)).To(HaveEach(took(BeNumerically("~", 1400*time.Microsecond, 900*time.Microsecond))))
	u.Expect(between(slices.Concat(heard, echoed), 10.1, 29.9)).To(BeEmpty(), "a partition")
	u.Expect(between(heard, 50, 70)).To(HaveLen(20), "one way")
	u.Expect(between(echoed, 50.1, 69.9)).To(BeEmpty(), "the other way")
	u.Expect(between(echoed, 91, 109)).To(HaveEach(took(BeNumerically("~", 400*time.Millisecond, 103*time.Millisecond))))
	u.Expect(between(slices.Concat(heard, echoed), 130.1, 209.9)).To(BeEmpty(), "a pause")
	u.Expect(echoed).To(HaveLen(300), "nothing is lost")
	u.Expect(slices.Concat(u.logged("ended"), u.logged("start"))).To(BeEmpty(), "no connection breaks, and no probe restarts the server")
	u.Expect(u.results()[0].Faults).To(HaveEach(HaveField("TookEffect", true)))
}

func TestAProcessThatDiesResetsAndAMachineThatDiesIsSilent(t *testing.T) {
	u := echoUser(t)
	u.run(0, echoes+`
  - {at: 10s, delete: {kind: Pod, name: echo-0}}
  - {at: 30s, restoreVolumes: {name: echo-0, age: 250s}}
  - {at: 40s, rebootNode: {node: n-0, down: 20s}}
  - {at: 90s, rebootNode: {node: n-0, down: 170s}}
`)
	ended := u.logged("ended:")
	first := func(from float64, when float64, why string) {
		u.Expect(between(ended, from, 300)[0]).To(And(HaveField("At", BeNumerically("~", when, 0.2)), HaveField("Text", ContainSubstring(why))))
	}
	first(0, 10, "connection reset")
	first(39, 60, "connection reset")
	first(89, 240, "timed out")
	u.Expect(u.logged("start")).To(HaveExactElements(HaveField("Text", "2"), HaveField("Text", "3"), HaveField("Text", "4"), HaveField("Text", "3")))
}

func TestAConnectionMayEndWhileItsLinkAndItsPeerAreDown(t *testing.T) {
	echoUser(t).run(0, echoes+`
  - {at: 10s, partition: {nodes: [n-0], for: 20s}}
  - {at: 20s, rebootNode: {node: n-0, down: 1m}}
  - {at: 40s, delete: {kind: Pod, name: caller}}
`)
}

func TestARunWithoutItsWorkloadOrWithAWrongHistoryHasNoVerdict(t *testing.T) {
	u := echoUser(t)
	u.Expect(u.run(3, "cluster: {nodes: [{name: n}]}\n")).To(ContainSubstring(`no container with an image that matches "echo" ever started`))
	const client = `quorate-history/1 {"type":"client","quorum":"a/b","election":"5s"}` + "\n"
	for say, why := range map[string]string{
		`quorate-history/2 {}`:                                    `must begin with "quorate-history/1 "`,
		`quorate-history/1 {"type":"read","key":"k"}`:             `the first must have the type "client"`,
		client + `quorate-history/1 {"type":"ok","id":4}`:         "no operation with the id 4",
		client + `quorate-history/1 {"type":"write","valeu":"x"}`: `unknown field "valeu"`,
		client + `quorate-history/1 {"type":"read","key":"k"}`:    "the quorum a/b, which is not declared",
		client:            "reported no operation",
		"12:00 " + client: "nothing may come before",
		"no such flag":    "ever began its history",
	} {
		u.Expect(u.run(3, fmt.Sprintf(`duration: 1m
cluster:
  nodes: [{name: n}]
  objects: [{apiVersion: v1, kind: Pod, metadata: {name: p}, spec: {containers: [{name: c, image: client, env: [{name: SAY, value: %q}]}]}}]
`, say))).To(ContainSubstring(why))
	}
}
