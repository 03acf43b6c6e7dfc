package binaries_test

import (
	"bufio"
	"os"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestACommandThatIsLeftRemovesItsFiles(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGHUP, syscall.SIGPIPE} {
		t.Run(signal.String(), func(t *testing.T) {
			u := newUser(t)
			u.describe("plain", "", "")
			// A command prints a line for each scenario, so the first leaves it much to do.
			args := []string{"run", "--operator", "."}
			for _, name := range "abcdefghijklmnopqrstuvwxyz" {
				u.write("stories/"+string(name)+".yaml", "apiVersion: quorate.dev/v1alpha1\nkind: Scenario\nmetadata: {name: "+string(name)+"}\nduration: 1h")
			}
			cmd := u.command(append(args, "stories")...)
			output, err := cmd.StdoutPipe()
			u.Expect(cmd.Start(), err).To(Succeed())
			u.Expect(bufio.NewReader(output).ReadString('\n')).NotTo(BeEmpty())
			u.Expect(os.ReadDir(u.tmp)).NotTo(BeEmpty())
			if signal == syscall.SIGPIPE {
				u.Expect(output.Close()).To(Succeed())
			} else {
				u.Expect(cmd.Process.Signal(signal)).To(Succeed())
			}
			u.Expect(cmd.Wait()).To(MatchError("exit status 3"))
			u.Expect(os.ReadDir(u.tmp)).To(BeEmpty())
		})
	}
}

func TestAForgottenDescriptionIsPointedOut(t *testing.T) {
	u := newUser(t)
	u.Expect(u.quorate(0, "list")).NotTo(ContainSubstring("--operator"))
	u.describe("plain", "", "")
	u.Expect(u.quorate(0, "list")).To(ContainSubstring("add --operator quorate.yaml"))
}
