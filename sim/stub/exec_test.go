package stub_test

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/streaming/pkg/httpstream"

	"github.com/quorate-dev/quorate/sim/stub"
)

type connector func(*rest.Config, *url.URL) (remotecommand.Executor, error)

func overSPDY(config *rest.Config, to *url.URL) (remotecommand.Executor, error) {
	return remotecommand.NewSPDYExecutor(config, http.MethodPost, to)
}

func overWebSocket(config *rest.Config, to *url.URL) (remotecommand.Executor, error) {
	return remotecommand.NewWebSocketExecutor(config, http.MethodGet, to.String())
}

func overEither(config *rest.Config, to *url.URL) (remotecommand.Executor, error) {
	first, err := overWebSocket(config, to)
	Expect(err).NotTo(HaveOccurred())
	second, err := overSPDY(config, to)
	Expect(err).NotTo(HaveOccurred())
	return remotecommand.NewFallbackExecutor(first, second, httpstream.IsUpgradeFailure)
}

var (
	large    = strings.Repeat("0123456789", 100_000)
	commands = stub.Set{
		web(stub.HTTP{URL: "*://*:*"}),
		{Exec: &stub.Exec{Pod: "web-*", Command: "*", Stdout: "wrong pod"}},
		{Exec: &stub.Exec{Namespace: "other", Command: "*", Stdout: "wrong namespace"}},
		{Exec: &stub.Exec{Container: "sidecar", Command: "*", Stdout: "wrong container"}},
		{Exec: &stub.Exec{Pod: "db-*", Container: "db", Command: "pg_isready -h *", Stdout: "out", Stderr: "err"}},
		{Exec: &stub.Exec{Command: "dump", Stdout: large, ExitCode: 3}},
	}
)

// run returns the client's error, and what the server said of the first connection.
func run(ctx context.Context, connect connector, query string, streams remotecommand.StreamOptions) (unanswered string, err error) {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "data", Name: "db-0"},
		Spec:       corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "db"}}, InitContainers: []corev1.Container{{Name: "init"}}},
		Status:     corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{{Name: "db", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}},
	}
	address, described := listen(func(conn net.Conn) string {
		request, err := http.ReadRequest(bufio.NewReader(conn))
		if err != nil {
			return err.Error()
		}
		return commands.Exec(request, pod, conn)
	})
	executor, err := connect(&rest.Config{Host: "http://" + address}, &url.URL{Scheme: "http", Host: address, Path: "/exec", RawQuery: query})
	Expect(err).NotTo(HaveOccurred())
	err = executor.StreamWithContext(ctx, streams)
	Eventually(ctx, described).Should(Receive(&unanswered))
	return unanswered, err
}

const isReady = "command=pg_isready&command=-h&command=localhost"

var _ = DescribeTableSubtree("Exec", func(connect connector) {
	var stdout, stderr *bytes.Buffer
	BeforeEach(func() { stdout, stderr = &bytes.Buffer{}, &bytes.Buffer{} })
	timeout := SpecTimeout(time.Minute)

	It("prints on each stream", func(ctx context.Context) {
		Expect(run(ctx, connect, isReady+"&stdout=true&stderr=true", remotecommand.StreamOptions{Stdout: stdout, Stderr: stderr})).To(BeEmpty())
		Expect([]string{stdout.String(), stderr.String()}).To(Equal([]string{"out", "err"}))
	}, timeout)

	It("prints everything on a terminal's one stream", func(ctx context.Context) {
		Expect(run(ctx, connect, isReady+"&stdout=true&stderr=true&tty=true", remotecommand.StreamOptions{Stdout: stdout, Stderr: stderr, Tty: true})).To(BeEmpty())
		Expect([]string{stdout.String(), stderr.String()}).To(Equal([]string{"outerr", ""}))
	}, timeout)

	It("reads all its input, and gives its exit code", func(ctx context.Context) {
		stdin := strings.NewReader(large)
		_, err := run(ctx, connect, "command=dump&stdin=true&stdout=true", remotecommand.StreamOptions{Stdin: stdin, Stdout: stdout})
		Expect(err).To(BeAssignableToTypeOf(exec.CodeExitError{}))
		Expect(err).To(HaveField("Code", 3))
		Expect(stdout.String()).To(Equal(large))
		Expect(stdin.Len()).To(BeZero())
	}, timeout)

	It("refuses and describes a command that has no stub", func(ctx context.Context) {
		unanswered, err := run(ctx, connect, "command=ls&command=-l&stdout=true", remotecommand.StreamOptions{Stdout: stdout})
		Expect(unanswered).To(Equal("exec of `ls -l` in pod db-0"))
		Expect(err).To(MatchError(ContainSubstring("no stub answers")))
	}, timeout)

	DescribeTable("refuses what a cluster would", func(ctx context.Context, query, message string) {
		unanswered, err := run(ctx, connect, "command=dump&"+query, remotecommand.StreamOptions{Stdout: stdout})
		Expect(unanswered).To(BeEmpty())
		Expect(err).To(MatchError(ContainSubstring(message)))
	},
		Entry(nil, "stdout=true&container=nope", "container nope is not valid", timeout),
		Entry(nil, "stdout=true&container=init", "container not found", timeout),
		Entry(nil, "stdout=false", "at least 1 of", timeout),
	)
}, Entry("over SPDY", connector(overSPDY)), Entry("over WebSocket", connector(overWebSocket)), Entry("with a fallback", connector(overEither)))

var _ = It("ends a command whose input never ends", func(ctx context.Context) {
	// Each waits for its client's first ping, so they wait together.
	results := make(chan string, 2)
	for _, connect := range []connector{overSPDY, overWebSocket} {
		stdin, never := io.Pipe()
		DeferCleanup(never.Close)
		go func() {
			defer GinkgoRecover()
			var stdout bytes.Buffer
			Expect(run(ctx, connect, isReady+"&stdin=true&stdout=true", remotecommand.StreamOptions{Stdin: stdin, Stdout: &stdout})).To(BeEmpty())
			results <- stdout.String()
		}()
	}
	Eventually(ctx, results).Should(Receive(Equal("out")))
	Eventually(ctx, results).Should(Receive(Equal("out")))
}, SpecTimeout(time.Minute))
