package harness_test

import (
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = It("replay streams a binary's log, and serves that of each life of its container", func() {
	s := startServing(scenarioFile(`apiVersion: quorate.dev/v1alpha1
kind: Scenario
metadata: {name: restart}
duration: 5m
steps:
  - {at: 0s, apply: {apiVersion: shop.example.com/v1alpha1, kind: Widget, metadata: {name: a, namespace: default}, spec: {count: 1}}}
  - {at: 10s, killLeader: {}}
`), "--operator", "../scenarios/examples/binaries/widgets", "--logs", "--until", "75s", "--serve")
	output := string(s.output.Contents())
	Expect(output).To(MatchRegexp(`(?s)set-up  log +controller-manager-\S+: .*Starting workers.*10.000s  replica +\S+ exited.*\ds  log +controller-manager-\S+: .*Starting workers`))
	Expect(output).NotTo(ContainSubstring("the-operator"))

	pod := strings.Fields(s.shows("get pods -A --no-headers -l control-plane"))
	Expect(strings.Join(pod[2:], " ")).To(MatchRegexp(`^1/1 Running 1 \(\d+s ago\)`))
	logs := "logs -n " + pod[0] + " " + pod[1]
	current, previous := s.shows(logs), s.shows(logs+" --previous")
	Expect([]int{strings.Count(current, "Starting workers"), strings.Count(previous, "Starting workers")}).To(HaveEach(1))
	Expect(current).To(And(HavePrefix(`{"time":"2000-01-01T`), Not(Equal(previous))))
	// Its conversion webhook is gone, so it is served as it is stored.
	Expect(s.shows("get widget a -o yaml")).To(ContainSubstring("apiVersion: shop.example.com/v1\n"))
})
