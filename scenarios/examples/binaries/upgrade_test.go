package binaries_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const upgrade = `  - {at: 1m, upgradeController: {image: "example.com/widgets:next"}}` + "\n"

// describeUpgrade gives the widgets a next version, which differs in one argument.
func (u *user) describeUpgrade(arg string) {
	dir, err := filepath.Abs("widgets")
	u.Expect(err).NotTo(HaveOccurred())
	u.write("quorate.yaml", fmt.Sprintf(`apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: widgets}
install: [%q]
upgradeTo: example.com/widgets:next
images:
  - {image: "*:next", dir: %q, go: ./cmd, args: [%q]}
  - {image: "example.com/*", dir: %[2]q, go: ./cmd}
`, filepath.Join(dir, "config", "default"), dir, arg))
}

func TestAVersionThatNeverComesUpHasNoVerdict(t *testing.T) {
	const healed = "  - {at: 1s, informerLag: {kind: Pod, delay: 1s, for: 5s}}\n"
	u := newUser(t)
	u.describeUpgrade("--nosuch")
	u.Expect(u.run(3, oneWidget+healed+upgrade)).To(MatchRegexp(`(?s)no pod of the operator's new version.*not defined: -nosuch`))
	u.Expect(u.run(3, strings.Replace(oneWidget, "5m", "15m", 1)+upgrade)).To(ContainSubstring("had not finished after 10m"))
	u.describeUpgrade("--leader-elect")
	u.run(0, oneWidget+healed+upgrade)
}

func TestARestartThatIsLeftNoNodeIsNotBlamed(t *testing.T) {
	u := newUser(t)
	u.describe("plain", "", "")
	u.run(0, "duration: 15m\ncluster: {nodes: [{name: only, count: 1}]}\nsteps: [{at: 0s, delete: {kind: Node, name: only-0}}, {at: 1m, upgradeController: {}}]")
}
