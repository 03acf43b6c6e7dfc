package binaries_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/internal/commandtest"
	"github.com/quorate-dev/quorate/reports/trace"
	"github.com/quorate-dev/quorate/scenarios"
)

func TestMain(m *testing.M) { commandtest.Main(m, scenarios.Operators()...) }

// user types commands in a folder of their own.
type user struct {
	*WithT
	t        *testing.T
	dir, tmp string
	env      []string
}

func newUser(t *testing.T) *user {
	t.Parallel()
	return &user{WithT: NewWithT(t), t: t, dir: t.TempDir(), tmp: t.TempDir()}
}

func (u *user) write(name, text string) {
	path := filepath.Join(u.dir, name)
	u.Expect(os.MkdirAll(filepath.Dir(path), 0o700)).To(Succeed())
	u.Expect(os.WriteFile(path, []byte(text), 0o700)).To(Succeed())
}

// describe writes a quorate.yaml for an example, with more fields for its image and for itself.
func (u *user) describe(example, image, more string) {
	dir, err := filepath.Abs(example)
	u.Expect(err).NotTo(HaveOccurred())
	install, main := filepath.Join(dir, "config", "default"), "./cmd"
	if example == "plain" {
		install, main, more = filepath.Join(dir, "install.yaml"), ".", more+"\nnamespace: surveyor"
	}
	u.write("quorate.yaml", fmt.Sprintf(`apiVersion: quorate.dev/v1alpha1
kind: Operator
metadata: {name: %s}
install: [%q]
images: [{image: "example.com/*", dir: %q, go: %s, %s}]
%s
`, example, install, dir, main, image, more))
}

func (u *user) command(args ...string) *exec.Cmd {
	self, err := os.Executable()
	u.Expect(err).NotTo(HaveOccurred())
	cmd := exec.CommandContext(u.t.Context(), self, args...)
	cmd.Dir = u.dir
	cmd.Env = append(append(cmd.Environ(), "TMPDIR="+u.tmp), u.env...)
	return cmd
}

// quorate runs a command, which must exit as wanted and leave no temporary file, and returns its output.
func (u *user) quorate(want int, args ...string) string {
	u.t.Helper()
	cmd := u.command(args...)
	output, _ := cmd.CombinedOutput()
	u.t.Logf("quorate %q\n%s", args, output)
	u.Expect(cmd.ProcessState.ExitCode()).To(Equal(want))
	u.Expect(os.ReadDir(u.tmp)).To(BeEmpty())
	return string(output)
}

// run runs a scenario, given without its heading.
func (u *user) run(want int, story string, flags ...string) string {
	u.t.Helper()
	u.write("story.yaml", "apiVersion: quorate.dev/v1alpha1\nkind: Scenario\nmetadata: {name: story}\n"+story)
	return u.quorate(want, append([]string{"run", "story.yaml", "--operator", "quorate.yaml"}, flags...)...)
}

func (u *user) results() []trace.Result {
	var results struct{ Runs []trace.Result }
	data, err := os.ReadFile(filepath.Join(u.dir, "out", "results.json"))
	u.Expect(err).NotTo(HaveOccurred())
	u.Expect(json.Unmarshal(data, &results)).To(Succeed())
	return results.Runs
}
