package binaries_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
)

func TestARecoveredPanicFailsOnceWithOrWithoutALog(t *testing.T) {
	u := newUser(t)
	for _, env := range []string{"", `, env: {QUIET: "1"}`} {
		u.describe("widgets", "args: [--mistake-panic]"+env, "")
		u.run(1, oneWidget)
		u.Expect(u.results()[0].Violations).To(HaveExactElements(And(
			HaveField("Message", HaveSuffix("panicked: a planted mistake")), HaveField("Cause", ContainSubstring("Reconcile")),
		)))
	}
}

func TestACrashLoopHasNoVerdict(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--mistake-quit]", "")
	u.Expect(u.run(3, oneWidget)).To(MatchRegexp(`crash loop.*status 0`))
	u.describe("widgets", "args: [--mistake-fragile]", "")
	u.run(0, oneWidget)
	u.Expect(u.run(3, oneWidget+"  - {at: 30s, killLeader: {}}\n")).To(MatchRegexp(`crash loop.*status 1`))
}

func TestAnEditWaitsForItsWebhookAndMustBeTaken(t *testing.T) {
	const (
		webhook = "patch: {kind: Service, namespace: widgets-system, name: webhook-service, merge: {spec: {selector: {absent: "
		story   = `duration: 2m
expect: [{atEnd: {kind: Widget, name: a, cel: object.status.ready == 3}}]
steps:
  - {at: 0s, ` + webhook + `"yes"}}}}}
  - {at: 5s, apply: {apiVersion: shop.example.com/v1, kind: Widget, metadata: {name: a}, spec: {}}}
  - {at: 10s, patch: {kind: Widget, name: a, merge: {spec: {size: 3}}}}
`
	)
	u := newUser(t)
	u.describe("widgets", "", "")
	u.Expect(u.run(3, story)).To(MatchRegexp(`step 2 \(apply\) was refused until the run ended: .*failed calling webhook`))
	u.run(0, story+"  - {at: 30s, "+webhook+"null}}}}}\n")
}

func TestAnOperatorThatNeverLeadsHasNoVerdict(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--leader-election-id=Not_A_Name]", "")
	u.Expect(u.run(3, oneWidget)).To(MatchRegexp(`no replica of .* holds its Lease`))
}

func TestAnUnknownFlagIsNamed(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "args: [--nosuch]", "")
	u.Expect(u.run(3, oneWidget)).To(ContainSubstring("flag provided but not defined: -nosuch"))
}

func TestAnOperatorThatIsLeftNoNodeIsNotBlamed(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", "")
	const story = "duration: 20m\ncluster: {nodes: [{name: only, count: 1}]}\nsteps: [{at: 0s, autoscaler: {node: only-0, for: 5m}}]"
	u.Expect(u.run(0, story)).To(ContainSubstring("was down when the run ended"))
}

func TestAnOperatorThatDoesNothingIsNoted(t *testing.T) {
	u := newUser(t)
	u.describe("widgets", "", "")
	u.Expect(u.run(0, oneWidget)).NotTo(ContainSubstring("changed nothing"))
	u.Expect(u.run(0, "duration: 1m\nsteps: [{at: 0s, apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}]")).To(ContainSubstring("changed nothing"))
}

func TestADescriptionsPasswordIsInNoOutput(t *testing.T) {
	const password, token = "correct-horse-9", "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2lnbmVk"
	u := newUser(t)
	// The operator names the file that it cannot find, and exits.
	u.describe("widgets", `args: ["--greeting-file=/`+password+`/`+token+`"], env: {DB_PASSWORD: `+password+`}`, "")
	shown := u.run(3, oneWidget)
	u.Expect(shown).To(ContainSubstring("/(redacted"))
	files, err := filepath.Glob(filepath.Join(u.dir, "out", "*.*"))
	traces, _ := filepath.Glob(filepath.Join(u.dir, "out", "*", "*.gz"))
	u.Expect(traces, err).NotTo(BeEmpty())
	for _, name := range append(files, traces...) {
		file, err := os.Open(name)
		u.Expect(err).NotTo(HaveOccurred())
		var reader io.Reader = file
		if filepath.Ext(name) == ".gz" {
			reader, err = gzip.NewReader(file)
			u.Expect(err).NotTo(HaveOccurred())
		}
		text, err := io.ReadAll(reader)
		u.Expect(file.Close(), err).To(Succeed())
		shown += string(text)
	}
	u.Expect(shown).NotTo(Or(ContainSubstring(password), ContainSubstring(token)))
}
