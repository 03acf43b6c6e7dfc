package kind

import (
	"encoding/json"
	"fmt"
	"regexp"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/harness/internal/backend"
	"github.com/quorate-dev/quorate/sim/kube"
)

// reservedImage matches a tagged image at a host that no registry can have (RFC 2606).
const reservedImage = `(?:[a-z0-9.-]+\.(?:test|example|invalid)|(?:[a-z0-9.-]+\.)?example\.(?:com|net|org))/[a-z0-9._/-]+:\w[\w.-]*`

var (
	placeholderName    = regexp.MustCompile(`^` + reservedImage + `$`)
	quotedPlaceholders = regexp.MustCompile(`"(` + reservedImage + `)"`)
)

// runsPlaceholder reports whether a container runs the placeholder program, and so does what the harness says.
func runsPlaceholder(c *corev1.Container) bool {
	return len(c.Command) == 0 && placeholderName.MatchString(c.Image)
}

// placeholdersIn finds images in any kind of object, since an operator may take them from any field.
func placeholdersIn(document []byte) []string {
	var images []string
	for _, match := range quotedPlaceholders.FindAllSubmatch(document, -1) {
		images = append(images, string(match[1]))
	}
	return images
}

// placeholderAdder gives the nodes the placeholders that a scenario names, before any pod can ask for them.
type placeholderAdder struct {
	backend.Cluster
	machines *machines
}

func (s placeholderAdder) Do(req *kube.Request) (kube.Response, error) {
	body, err := json.Marshal(req.Object)
	if err != nil {
		return kube.Response{}, fmt.Errorf("encoding the body of %s: %w", req, err)
	}
	s.machines.addPlaceholders(placeholdersIn(append(body, req.Patch...))...)
	return s.Cluster.Do(req)
}

// addPlaceholders records the images, and adds every recorded image to each machine that is on.
func (p *machines) addPlaceholders(images ...string) {
	for _, image := range images {
		p.placeholders[image] = true
	}
	var tagging sync.WaitGroup
	for _, m := range p.byName {
		for image := range p.placeholders {
			if m.on && !m.has[image] {
				m.has[image] = true
				tagging.Go(func() { p.check(m.AddPlaceholder(p.ctx, image)) })
			}
		}
	}
	tagging.Wait()
}

// unrunnable returns an error for a container that starts in the simulator but
// cannot start here. If the run went on, it would blame the operator.
func unrunnable(pod *corev1.Pod, c *corev1.Container, status *corev1.ContainerStatus) error {
	placeholder := placeholderName.MatchString(c.Image)
	if w := status.State.Waiting; w != nil && (w.Reason == "ErrImagePull" || w.Reason == "ImagePullBackOff" || w.Reason == "ErrImageNeverPull") &&
		(!placeholder || c.ImagePullPolicy == corev1.PullAlways) {
		return fmt.Errorf("%s cannot get the image %s: list its archive in %s, or use a placeholder such as example.test/app:v1, without imagePullPolicy Always (%s)",
			kube.KeyOf(pod), c.Image, imagesEnv, w.Message)
	}
	for _, end := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
		if placeholder && len(c.Command) > 0 && end != nil && end.Reason == "StartError" && missingProgram.MatchString(end.Message) {
			return fmt.Errorf("%s runs %s, which the placeholder for %s does not have: name a real image, and list its archive in %s",
				kube.KeyOf(pod), c.Command[0], c.Image, imagesEnv)
		}
	}
	return nil
}

var missingProgram = regexp.MustCompile(`exec: .*(no such file or directory|executable file not found)`)
