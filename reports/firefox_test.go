package reports_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// firefox drives headless Firefox over Marionette, whose messages are JSON after their length and a colon.
type firefox struct {
	conn    net.Conn
	replies *bufio.Reader
}

// Firefox picks a free port, and looks up no host.
const firefoxSettings = `user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("dom.ipc.processPrelaunch.enabled", false);
`

func findFirefox() string {
	GinkgoHelper()
	for _, name := range []string{os.Getenv("FIREFOX"), "firefox-esr", "firefox"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Fail("no Firefox on PATH: install it (apt-get install firefox-esr), or name one in $FIREFOX")
	return ""
}

func startFirefox() *firefox {
	GinkgoHelper()
	profile := must(os.MkdirTemp("", "quorate-firefox"))
	DeferCleanup(func() { Eventually(os.RemoveAll).WithArguments(profile).WithTimeout(patience).Should(Succeed()) })
	write(firefoxSettings, profile, "user.js")
	process := exec.Command(findFirefox(), "--headless", "--marionette", "--no-remote", "--profile", profile)
	process.Env = append(os.Environ(), "HOME="+profile)
	Expect(process.Start()).To(Succeed())
	DeferCleanup(func() {
		// Its other processes leave when this one has gone.
		_ = process.Process.Kill()
		_ = process.Wait()
	})
	f := &firefox{}
	Eventually(func() error {
		port, err := os.ReadFile(filepath.Join(profile, "MarionetteActivePort"))
		if err == nil {
			f.conn, err = net.Dial("tcp", "127.0.0.1:"+strings.TrimSpace(string(port)))
		}
		return err
	}).WithTimeout(patience).WithPolling(100 * time.Millisecond).Should(Succeed())
	DeferCleanup(f.conn.Close)
	f.replies = bufio.NewReader(f.conn)
	Expect(string(f.next())).To(ContainSubstring("marionetteProtocol"))
	f.call("WebDriver:NewSession", object{})
	return f
}

func (f *firefox) next() []byte {
	GinkgoHelper()
	Expect(f.conn.SetReadDeadline(time.Now().Add(patience))).To(Succeed())
	var length int
	must(fmt.Fscanf(f.replies, "%d:", &length))
	text := make([]byte, length)
	must(io.ReadFull(f.replies, text))
	return text
}

func (f *firefox) call(command string, params object) json.RawMessage {
	GinkgoHelper()
	text := must(json.Marshal([]any{0, 1, command, params}))
	must(fmt.Fprintf(f.conn, "%d:%s", len(text), text))
	var reply [4]json.RawMessage
	Expect(json.Unmarshal(f.next(), &reply)).To(Succeed())
	Expect(string(reply[2])).To(Equal("null"), command)
	return reply[3]
}

func (f *firefox) visit(address string) { f.call("WebDriver:Navigate", object{"url": address}) }

// eval returns the value of an expression as text.
func (f *firefox) eval(expression string) string {
	GinkgoHelper()
	var result struct{ Value string }
	Expect(json.Unmarshal(f.call("WebDriver:ExecuteScript", object{"script": "return String(" + expression + ")"}), &result)).To(Succeed())
	return result.Value
}
