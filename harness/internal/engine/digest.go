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

// digest hashes a run: the time and object of each commit, write, reconcile and effect, and the bytes of each patch.
// Reads and logs are left out, so tracing does not change the digest. A binary's live reads, the states of its
// processes and a client's operations are included, since untraced runs report them too.
type digest struct {
	hash hash.Hash
	buf  []byte
	// entries describe the first events, to show where two runs diverge.
	entries []digestEntry
}

const maxDigestEntries = 50_000

type digestEntry struct {
	at          int64
	what, actor string
	key         kube.Key
	content     string
}

func newDigest() *digest { return &digest{hash: sha256.New()} }

func (d *digest) observe(e kube.Event) {
	m := digestEntry{at: e.When().At.UnixNano()}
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
	if len(d.entries) < maxDigestEntries {
		d.entries = append(d.entries, m)
	}
}

func (d *digest) String() string { return hex.EncodeToString(d.hash.Sum(nil)[:8]) }

// firstDifference describes the first event that differs between two runs of one seed.
func firstDifference(a, b *Outcome) string {
	i := 0
	for i < len(a.entries) && i < len(b.entries) && a.entries[i] == b.entries[i] {
		i++
	}
	if i == maxDigestEntries {
		return fmt.Sprintf("the runs agree on their first %d events", maxDigestEntries)
	}
	first, second := a.describe(i), b.describe(i)
	text := fmt.Sprintf("event %d was %s the first time, and %s the second", i+1, first, second)
	if first == second {
		text += ", with other content"
	}
	return text
}

func (o *Outcome) describe(i int) string {
	if i >= len(o.entries) {
		return "the end of the run"
	}
	m := o.entries[i]
	text := fmt.Sprintf("%s %s (%s) at %.6fs", m.what, m.key, m.actor, time.Unix(0, m.at).Sub(o.Zero).Seconds())
	if m.content != "" && m.key.Kind != kube.SecretKind {
		// Private values are hidden before truncating, since half a value would no longer be recognised.
		text += fmt.Sprintf(" with %.200s", record.HideText(o.private, m.content))
	}
	return text
}
