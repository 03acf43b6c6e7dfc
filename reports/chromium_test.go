package reports_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/quorate-dev/quorate/reports/trace"
)

// browser drives headless Chromium over its DevTools pipe. The few calls needed
// do not justify a client library, whose generated protocol takes longer to
// compile than these tests take to run.
type browser struct {
	process       *exec.Cmd
	send, receive *os.File
	replies       *bufio.Reader
	lastID        int
	session       string
	// complaints are console messages and exceptions, and requests all that the page fetched.
	complaints, requests []string
	loaded               bool
}

type object = map[string]any

func findChromium() (string, error) {
	for _, name := range []string{os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", errors.New("no Chromium on PATH: install it (apt-get install chromium), or name one in $CHROMIUM")
}

func startBrowser(profile string) (*browser, error) {
	path, err := findChromium()
	if err != nil {
		return nil, err
	}
	args := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update",
		"--disable-sync", "--disable-dev-shm-usage", "--host-resolver-rules=MAP * ~NOTFOUND", "--remote-debugging-pipe", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // it refuses to start as root otherwise
	}
	theirIn, send, inErr := os.Pipe()
	receive, theirOut, outErr := os.Pipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	b := &browser{process: exec.Command(path, args...), send: send, receive: receive, replies: bufio.NewReader(receive)}
	b.process.ExtraFiles = []*os.File{theirIn, theirOut}
	if err := errors.Join(b.process.Start(), theirIn.Close(), theirOut.Close()); err != nil {
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	var ids struct{ TargetID, SessionID string }
	err = b.call("Target.createTarget", object{"url": "about:blank"}, &ids)
	err = cmp.Or(err, b.call("Target.attachToTarget", object{"targetId": ids.TargetID, "flatten": true}, &ids))
	b.session = ids.SessionID
	for _, domain := range []string{"Page", "Runtime", "Log", "Network"} {
		err = cmp.Or(err, b.call(domain+".enable", nil, nil))
	}
	if err = cmp.Or(err, b.resize(1366, 768)); err != nil {
		b.stop()
		return nil, err
	}
	return b, nil
}

func (b *browser) resize(width, height int) error {
	return b.call("Emulation.setDeviceMetricsOverride", object{"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false}, nil)
}

// stop relies on Chromium leaving when its pipe closes.
func (b *browser) stop() {
	_ = b.send.Close()
	defer time.AfterFunc(30*time.Second, func() { _ = b.process.Process.Kill() }).Stop()
	_ = b.process.Wait()
	_ = b.receive.Close()
}

type message struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

func (b *browser) next() (*message, error) {
	_ = b.receive.SetReadDeadline(time.Now().Add(3 * time.Minute))
	text, err := b.replies.ReadBytes(0)
	if err != nil {
		return nil, fmt.Errorf("waiting for Chromium: %w", err)
	}
	m := &message{}
	if err := json.Unmarshal(text[:len(text)-1], m); err != nil {
		return nil, err
	}
	switch m.Method {
	case "Page.loadEventFired":
		b.loaded = true
	case "Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded":
		b.complaints = append(b.complaints, string(m.Params))
	case "Network.requestWillBeSent":
		var p struct{ Request struct{ URL string } }
		if err = json.Unmarshal(m.Params, &p); !strings.HasPrefix(p.Request.URL, "data:") {
			b.requests = append(b.requests, p.Request.URL)
		}
	}
	return m, err
}

func (b *browser) call(method string, params object, result any) error {
	b.lastID++
	text, err := json.Marshal(struct {
		ID      int    `json:"id"`
		Session string `json:"sessionId,omitempty"`
		Method  string `json:"method"`
		Params  object `json:"params,omitempty"`
	}{b.lastID, b.session, method, params})
	if err == nil {
		_, err = b.send.Write(append(text, 0))
	}
	for err == nil {
		var m *message
		switch m, err = b.next(); {
		case err != nil || m.ID != b.lastID:
		case m.Error != nil:
			err = errors.New(string(m.Error))
		case result == nil:
			return nil
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
	return fmt.Errorf("%s: %w", method, err)
}

// open loads a file afresh, and returns once a report has been drawn.
func (b *browser) open(path, fragment string) error {
	return cmp.Or(b.visit("about:blank"), b.visit(fileURL(path, fragment)))
}

func fileURL(path, fragment string) string {
	return strings.TrimSuffix((&url.URL{Scheme: "file", Path: path}).String()+"#"+fragment, "#")
}

// visit goes to a page other than the present one.
func (b *browser) visit(address string) error {
	b.loaded, b.complaints, b.requests = false, nil, nil
	return cmp.Or(b.call("Page.navigate", object{"url": address}, nil), b.awaitPage())
}

// follow clicks a link to another page.
func (b *browser) follow(selector string) error {
	b.loaded = false
	x, y, err := b.locate(selector)
	if err != nil {
		return err
	}
	return cmp.Or(b.mouse("mousePressed", x, y), b.mouse("mouseReleased", x, y), b.awaitPage())
}

func (b *browser) awaitPage() error {
	for !b.loaded {
		if _, err := b.next(); err != nil {
			return err
		}
	}
	_, err := b.eval(`new Promise(done => {
		const check = () => document.body.dataset.ready || !document.querySelector('#trace') ? requestAnimationFrame(done) : setTimeout(check, 10);
		check();
	})`)
	return err
}

// eval returns the value of an expression as text.
func (b *browser) eval(expression string) (string, error) {
	var reply struct {
		Result           struct{ Value string }
		ExceptionDetails json.RawMessage
	}
	err := b.call("Runtime.evaluate", object{"expression": "Promise.resolve(" + expression + ").then(String)", "awaitPromise": true}, &reply)
	if err == nil && reply.ExceptionDetails != nil {
		err = fmt.Errorf("evaluating %s: %s", expression, reply.ExceptionDetails)
	}
	return reply.Result.Value, err
}

func (b *browser) text(selector string) (string, error) {
	return b.eval(fmt.Sprintf("document.querySelector(%q).innerText", selector))
}

// decode evaluates an expression whose value is not text.
func decode[T any](b *browser, expression string) (value T) {
	GinkgoHelper()
	text, err := b.eval("Promise.resolve(" + expression + ").then(JSON.stringify)")
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal([]byte(text), &value)).To(Succeed())
	return value
}

func (b *browser) settle() error {
	_, err := b.eval("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
	return err
}

// inBrowser gives an ordered container a browser, and fails each spec whose page complains or fetches anything.
func inBrowser() *browser {
	b := &browser{}
	BeforeAll(func() {
		profile, err := os.MkdirTemp("", "quorate-chromium")
		Expect(err).NotTo(HaveOccurred())
		started, err := startBrowser(profile)
		Expect(err).NotTo(HaveOccurred())
		*b = *started
		DeferCleanup(func() {
			b.stop()
			Eventually(func() error { return os.RemoveAll(profile) }).Should(Succeed())
		})
	})
	AfterEach(func() {
		Expect(b.settle()).To(Succeed())
		Expect(b.complaints).To(BeEmpty())
		Expect(b.requests).To(HaveEach(HavePrefix("file:")))
		Expect(b.resize(1366, 768)).To(Succeed())
	})
	return b
}

// show opens the report of a trace, and returns its path.
func (b *browser) show(tr *trace.Trace, fragment string) string {
	GinkgoHelper()
	path, err := reportOf(GinkgoT().TempDir(), tr)
	Expect(err).NotTo(HaveOccurred())
	Expect(b.open(path, fragment)).To(Succeed())
	Expect(b.requests).To(HaveLen(1))
	return path
}
