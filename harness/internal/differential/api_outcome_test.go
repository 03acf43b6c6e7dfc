package differential_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
)

// outcome is all that a step showed, in a form that must be the same on both servers.
type outcome struct {
	Code   int32
	Reason metav1.StatusReason
	// Message is set for the errors whose words must agree. Said is never compared.
	Message, Said string
	Causes        []string
	Created       bool
	// Envelope is the status line and headers, and what the body says of itself.
	Envelope string
	Answer   []map[string]any
	// Events are the watch events of each kind, in order.
	Events map[string][]watchEvent
}

type watchEvent struct {
	Type   string
	Object map[string]any
}

const generatedPrefix = "gen-"

// normaliser replaces what each server makes up for itself by its order of appearance.
type normaliser struct {
	namespace string
	aliases   map[string]string
	counts    map[string]int
	// applied holds the objects whose managed fields the simulator shows.
	applied map[types.UID]bool

	uid, generated, stamp, address, nodePort, revision, storageKey *regexp.Regexp
}

func newNormaliser(namespace string) *normaliser {
	return &normaliser{
		namespace: namespace, aliases: map[string]string{}, counts: map[string]int{}, applied: map[types.UID]bool{},
		uid:       regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`),
		generated: regexp.MustCompile(generatedPrefix + `[a-z0-9]{5}`),
		// Sequences write times in 2020, and neither server's clock is there.
		stamp:      regexp.MustCompile(`"2(00\d|02[1-9]|0[3-9]\d)-\d\d-\d\dT[\d:]+Z"`),
		address:    regexp.MustCompile(`"10\.(0\.[1-9]\d*|0\.0|96\.\d+)\.\d+"`),
		nodePort:   regexp.MustCompile(`"nodePort":3\d{4}`),
		revision:   regexp.MustCompile(`"resourceVersion":"\d\d+"|"resourceVersion":"[2-9]"`),
		storageKey: regexp.MustCompile(`Key: [^,]*|(precondition|record) \(\d+\)`),
	}
}

func (n *normaliser) alias(sort, value string) string {
	if n.aliases[value] == "" {
		n.counts[sort]++
		n.aliases[value] = fmt.Sprintf("%s%d", sort, n.counts[sort])
	}
	return n.aliases[value]
}

func (n *normaliser) text(s string) string {
	s = n.uid.ReplaceAllStringFunc(s, func(uid string) string { return n.alias("uid", uid) })
	s = n.generated.ReplaceAllStringFunc(s, func(name string) string { return n.alias("generated", name) })
	// A real server goes by the name of its program's file.
	return strings.NewReplacer(n.namespace, "ns", "kube-apiserver.real", "kube-apiserver").Replace(s)
}

func (n *normaliser) object(obj client.Object, owned bool) (content map[string]any) {
	obj = obj.DeepCopyObject().(client.Object)
	var owners []metav1.ManagedFieldsEntry
	if _, scale := obj.(*autoscalingv1.Scale); !scale && (owned || n.applied[obj.GetUID()]) {
		owners = obj.GetManagedFields()
	}
	// Their order goes by the second in which each was written.
	slices.SortFunc(owners, func(a, b metav1.ManagedFieldsEntry) int {
		return cmp.Or(cmp.Compare(a.Manager, b.Manager), cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Subresource, b.Subresource), cmp.Compare(a.APIVersion, b.APIVersion))
	})
	obj.SetManagedFields(owners)
	s := n.stamp.ReplaceAllString(n.text(string(must(json.Marshal(obj)))), `"now"`)
	s = n.nodePort.ReplaceAllString(n.address.ReplaceAllString(s, `"address"`), `"nodePort":"allocated"`)
	s = n.revision.ReplaceAllStringFunc(s, func(r string) string { return `"resourceVersion":"` + n.alias("revision", r) + `"` })
	check(json.Unmarshal([]byte(s), &content))
	// The simulator answers at the storage version, and leaves the rest to its clients.
	delete(content, "apiVersion")
	// A real server hides this field of an ExternalName from all but watchers.
	if spec, ok := content["spec"].(map[string]any); ok && spec["type"] == "ExternalName" {
		delete(spec, "internalTrafficPolicy")
	}
	return content
}

func (n *normaliser) outcome(req *kube.Request, res *kube.Response, err error, changes []*kube.Change) outcome {
	o := outcome{Created: res.Created, Events: map[string][]watchEvent{}}
	applying := req.PatchType == types.ApplyPatchType
	// Each kind has its own watch, and generated names sort differently on each side.
	slices.SortStableFunc(changes, func(a, b *kube.Change) int {
		return cmp.Or(cmp.Compare(a.Key.Kind.Kind, b.Key.Kind.Kind), n.compareNames(a.Key.Name, b.Key.Name))
	})
	for _, c := range changes {
		event, obj := watchEvent{Type: "modified"}, c.New
		if c.New == nil {
			event.Type, obj = "deleted", c.Old
		} else if c.Old == nil {
			event.Type = "added"
		}
		n.applied[obj.GetUID()] = n.applied[obj.GetUID()] || applying && c.New != nil
		event.Object = n.object(obj, false)
		o.Events[c.Key.Kind.Kind] = append(o.Events[c.Key.Kind.Kind], event)
	}
	if err != nil {
		n.failure(&o, err)
		return o
	}
	if res.Object != nil {
		o.Answer = append(o.Answer, n.object(res.Object, applying))
	}
	// The answer to an update that removes a Job lacks the labels that reading would add.
	if req.Kind.Kind == "Job" && req.Subresource == "status" && res.Object != nil && res.Object.GetDeletionTimestamp() != nil {
		delete(o.Answer[0]["metadata"].(map[string]any), "labels")
	}
	slices.SortStableFunc(res.Items, func(a, b client.Object) int { return n.compareNames(a.GetName(), b.GetName()) })
	for _, obj := range res.Items {
		o.Answer = append(o.Answer, n.object(obj, false))
	}
	return o
}

// watched keeps the order of each object's events. Generated names sort differently on each side.
func (n *normaliser) watched(events []watch.Event) (out []watchEvent) {
	name := func(e watch.Event) string { return n.text(e.Object.(client.Object).GetName()) }
	slices.SortStableFunc(events, func(a, b watch.Event) int { return cmp.Compare(name(a), name(b)) })
	for _, e := range events {
		out = append(out, watchEvent{string(e.Type), n.object(e.Object.(client.Object), false)})
	}
	return out
}

func (n *normaliser) compareNames(a, b string) int {
	if n.generated.MatchString(a) && n.generated.MatchString(b) {
		return cmp.Compare(n.text(a), n.text(b))
	}
	return 0
}

func (n *normaliser) failure(o *outcome, err error) {
	answer, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		o.Code, o.Said = -1, err.Error()
		return
	}
	status := &answer.ErrStatus
	o.Code, o.Reason, o.Said = status.Code, status.Reason, status.Message
	if status.Details != nil && status.Code != http.StatusInternalServerError {
		for _, cause := range status.Details.Causes {
			// The simulator's libraries are newer than the server, and report these more exactly.
			if strings.HasPrefix(cause.Field, "metadata.ownerReferences") {
				cause.Type, cause.Field = "", "metadata.ownerReferences"
			}
			o.Causes = append(o.Causes, n.text(string(cause.Type)+" "+cause.Field))
		}
		slices.Sort(o.Causes)
		o.Causes = slices.Compact(o.Causes)
	}
	// The other messages quote Go types and values.
	switch status.Code {
	case http.StatusNotFound, http.StatusForbidden, http.StatusConflict, http.StatusTooManyRequests:
		lines := strings.Split(n.storageKey.ReplaceAllString(n.text(status.Message), "..."), "\n")
		slices.Sort(lines)
		o.Message = strings.Join(lines, "\n")
	}
}
