package engine

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"hash"
	"time"

	"k8s.io/utils/ptr"

	"github.com/quorate-dev/quorate/harness/internal/record"
	"github.com/quorate-dev/quorate/sim/kube"
)

// digest sums up a run: when each commit, write, reconcile and effect happened,
// to what, and each patch's bytes. Reads and logs are left out, so a traced run
// has the digest of an untraced one. A binary's live reads and the life of its
// processes count too, as do a client's operations, since every run reports them.
type digest struct {
	hash hash.Hash
	buf  []byte
	// marks describe the first events, to show where two runs part.
	marks []mark
}

const maxMarks = 50_000

type mark struct {
	at          int64
	what, actor string
	key         kube.Key
	content     string
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) observe(e kube.Event) {
	m := mark{at: e.When().At.UnixNano()}
	switch e := e.(type) {
	case *kube.Change:
		m.what, m.actor, m.key = string(e.Verb), e.Actor, e.Key
	case *kube.Call:
		if !e.Request.Verb.IsWrite() && e.Request.Process == "" {
			return
		}
		m.what, m.actor, m.key, m.content = "answer to "+string(e.Request.Verb), cmp.Or(e.Request.Process, e.Request.Actor), e.Request.Key(), string(e.Request.Patch)
		if e.Err != nil {
			m.what = "refusal of " + string(e.Request.Verb)
		}
	case *kube.ReconcileStart:
		m.what, m.actor, m.key = "reconcile", e.Controller, kube.Key{Namespace: e.Request.Namespace, Name: e.Request.Name}
	case *kube.ProcessState:
		m.what, m.actor = "process "+string(e.Phase), e.Process
	case *kube.WorkloadState:
		m.what, m.actor = "workload "+string(e.Phase), e.Pod.Name
	case *kube.Operation:
		m.what, m.actor, m.content = "operation "+cmp.Or(string(e.Outcome), "begun"), e.Client.Pod, e.Key+"="+ptr.Deref(e.Value, "")
	case *kube.Effect:
		m.what, m.actor, m.content = string(e.Type), e.Node, e.Name
	default:
		return
	}
	d.buf = binary.AppendVarint(d.buf[:0], m.at)
	for _, s := range [...]string{m.what, m.actor, m.key.Kind.Kind, m.key.Namespace, m.key.Name, m.content} {
		d.buf = append(append(d.buf, s...), 0)
	}
	d.hash.Write(d.buf)
	if len(d.marks) < maxMarks {
		d.marks = append(d.marks, m)
	}
}

func (d *digest) String() string { return hex.EncodeToString(d.hash.Sum(nil)[:8]) }

// firstDifference says where two runs of one seed went different ways.
func firstDifference(a, b *Outcome) string {
	i := 0
	for i < len(a.marks) && i < len(b.marks) && a.marks[i] == b.marks[i] {
		i++
	}
	if i == maxMarks {
		return fmt.Sprintf("the runs agree on their first %d events", maxMarks)
	}
	first, second := a.describe(i), b.describe(i)
	text := fmt.Sprintf("event %d was %s the first time, and %s the second", i+1, first, second)
	if first == second {
		text += ", with other content"
	}
	return text
}

func (o *Outcome) describe(i int) string {
	if i >= len(o.marks) {
		return "the end of the run"
	}
	m := o.marks[i]
	text := fmt.Sprintf("%s %s (%s) at %.6fs", m.what, m.key, m.actor, time.Unix(0, m.at).Sub(o.Zero).Seconds())
	if m.content != "" && m.key.Kind != kube.SecretKind {
		// Hiding comes first, since a cut could leave half a value that no longer matches.
		text += fmt.Sprintf(" with %.200s", record.HideText(o.private, m.content))
	}
	return text
}
