package judge_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/harness/plugin"
	"github.com/quorate-dev/quorate/harness/scenario"
)

var _ = DescribeTable("A declared quorum that a fuzzed value may have made smaller", func(fuzzed, returns bool, verdict OmegaMatcher) {
	given := &scenario.Scenario{Steps: []scenario.Step{{Optional: fuzzed, Patch: &scenario.Patch{}}}}
	given.Cluster.Quorums = []scenario.Quorum{{Name: "zk", Namespace: "data", Members: 3}}
	s := &ensemble{stream: newStream(given, &plugin.Operator{})}
	for i := range 3 {
		s.put(others, node(i))
		s.replace(i)
	}
	s.zero()
	s.wait(time.Minute)
	if s.evict(1, 2); returns {
		s.replace(1)
		s.replace(2)
	}
	Expect(s.end()).To(verdict)
},
	Entry("may lose members for good", true, false, passed()),
	Entry("but not members that come back", true, true, violated("QuorumSafety", "zk-n2")),
	Entry("and none if the author wrote the value", false, false, violated("QuorumSafety", "zk-n2")),
	Entry("and is then the subject of the violation", false, false, HaveField("Violations", HaveEach(HaveField("Subject", "data/zk")))),
)
