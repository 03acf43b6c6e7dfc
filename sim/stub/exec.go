package stub

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
)

// Exec answers a request for a pod's exec subresource. It takes over the request's connection, which cannot be used
// again. If no stub fits, it refuses the request and describes it, as in "exec of `ls` in pod db-0". A request that a
// real cluster would refuse too, such as one for a container that is not running, is not described.
func (s Set) Exec(request *http.Request, pod *corev1.Pod, conn io.ReadWriter) (unanswered string) {
	query := request.URL.Query()
	c := &command{request: request, conn: conn, tty: isSet(query, "tty"), stdin: isSet(query, "stdin"), stdout: isSet(query, "stdout")}
	c.stderr = isSet(query, "stderr") && !c.tty
	container, line := query.Get("container"), strings.Join(query["command"], " ")
	if container == "" && len(pod.Spec.Containers) == 1 {
		container = pod.Spec.Containers[0].Name
	}
	if err := c.check(pod, container, line); err != nil {
		c.refuse(err)
		return ""
	}
	i := slices.IndexFunc(s, func(stub Stub) bool { return stub.Exec != nil && stub.Exec.fits(pod, container, line) })
	if i < 0 {
		unanswered = fmt.Sprintf("exec of `%s` in pod %s", shorten(line), pod.Name)
		c.refuse(apierrors.NewInternalError(fmt.Errorf("no stub answers the %s", unanswered)))
		return unanswered
	}
	// An error only means that the client has gone.
	if c.Exec = s[i].Exec; c.upgrades("websocket") {
		_ = c.overWebSocket()
	} else {
		_ = c.overSPDY()
	}
	return ""
}

func (e *Exec) fits(pod *corev1.Pod, container, line string) bool {
	return Matches(cmp.Or(e.Pod, "*"), pod.Name) && Matches(cmp.Or(e.Namespace, "*"), pod.Namespace) &&
		Matches(cmp.Or(e.Container, "*"), container) && Matches(e.Command, line)
}

// isSet reads a flag as an API server does.
func isSet(query url.Values, name string) bool {
	return query.Has(name) && query.Get(name) != "0" && !strings.EqualFold(query.Get(name), "false")
}

// command is one use of an Exec. It prints at once, and exits when its input ends. A client may
// never end it, so the command also exits at a keep-alive ping, which client-go sends every 5 s.
type command struct {
	*Exec
	request                    *http.Request
	conn                       io.ReadWriter
	stdin, stdout, stderr, tty bool
}

func (c *command) upgrades(protocol string) bool {
	return httpguts.HeaderValuesContainsToken(c.request.Header.Values("Upgrade"), protocol)
}

func (c *command) check(pod *corev1.Pod, container, line string) *apierrors.StatusError {
	named := func(c corev1.Container) bool { return c.Name == container }
	running := func(s corev1.ContainerStatus) bool { return s.Name == container && s.State.Running != nil }
	switch {
	case container == "":
		return apierrors.NewBadRequest("a container name must be specified for pod " + pod.Name)
	case !slices.ContainsFunc(slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers), named) &&
		!slices.ContainsFunc(pod.Spec.EphemeralContainers, func(c corev1.EphemeralContainer) bool { return c.Name == container }):
		return apierrors.NewBadRequest(fmt.Sprintf("container %s is not valid for pod %s", container, pod.Name))
	case pod.Spec.NodeName == "":
		return apierrors.NewBadRequest(fmt.Sprintf("pod %s does not have a host assigned", pod.Name))
	case !c.upgrades("websocket") && !c.upgrades(spdyProtocol):
		return apierrors.NewBadRequest("Upgrade request required")
	case !c.stdin && !c.stdout && !c.stderr:
		return apierrors.NewBadRequest("you must specify at least 1 of stdin, stdout, stderr")
	case line == "":
		return apierrors.NewBadRequest("you must specify a command")
	case !slices.ContainsFunc(slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses, pod.Status.EphemeralContainerStatuses), running):
		return apierrors.NewInternalError(fmt.Errorf("container not found (%q)", container))
	}
	return nil
}

func (c *command) refuse(err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	header := http.Header{"Content-Type": {"application/json"}}
	// If this fails, the client has gone.
	_ = respond(c.conn, c.request, int(status.Code), header, string(encode(&status)))
}

// print sends the output in pieces that fit a frame. A terminal has one stream for both kinds.
func (c *command) print(send func(stream string, data []byte) error) error {
	var stdout, stderr string
	if c.stdout {
		stdout = c.Stdout
		if c.tty {
			stdout += c.Stderr
		}
	}
	if c.stderr {
		stderr = c.Stderr
	}
	for _, out := range []struct{ stream, text string }{{corev1.StreamTypeStdout, stdout}, {corev1.StreamTypeStderr, stderr}} {
		for piece := range slices.Chunk([]byte(out.text), 32<<10) {
			if err := send(out.stream, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

// outcome is what the error stream carries.
func (c *command) outcome() []byte {
	if c.ExitCode == 0 {
		return encode(&metav1.Status{Status: metav1.StatusSuccess})
	}
	code := strconv.Itoa(c.ExitCode)
	return encode(&metav1.Status{
		Status: metav1.StatusFailure, Reason: remotecommand.NonZeroExitCodeReason, Message: "command terminated with non-zero exit code: " + code,
		Details: &metav1.StatusDetails{Causes: []metav1.StatusCause{{Type: remotecommand.ExitCodeCauseType, Message: code}}},
	})
}

func encode(status *metav1.Status) []byte {
	data, _ := json.Marshal(status) // A Status always encodes.
	return data
}
