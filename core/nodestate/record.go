package nodestate

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/quorate-dev/quorate/core/api/v1alpha1"
)

// Unknown stands for the digest of something that an installer has changed, or
// may have, without the change having taken effect.
const Unknown = "?"

// Content digests a revision, key by key.
type Content struct {
	Installer string            `json:"installer,omitempty"`
	Config    map[string]string `json:"config,omitempty"`
}

// ContentOf digests an installer and its config.
func ContentOf(installer v1alpha1.Program, config map[string]string) Content {
	c := Content{Installer: digestProgram(installer), Config: make(map[string]string, len(config))}
	for key, value := range config {
		c.Config[key] = digest([]byte(value))
	}
	return c
}

// Equal reports whether both digest the same installer and config.
func (c Content) Equal(other Content) bool {
	return c.Installer == other.Installer && maps.Equal(c.Config, other.Config)
}

// ChangedKeys lists, in order, the config keys that are added, changed or removed in next.
func (c Content) ChangedKeys(next Content) []string {
	var keys []string
	for key, value := range c.Config {
		if next.Config[key] != value {
			keys = append(keys, key)
		}
	}
	for key := range next.Config {
		if _, ok := c.Config[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

// Record says what one rollout has installed on a node. The zero value means nothing.
type Record struct {
	Version int `json:"v"`
	// Revision is the last one that was installed and took effect, or was skipped.
	Revision int64 `json:"revision,omitempty"`
	// Content is that revision's, with Unknown for whatever a later installer touched.
	Content Content `json:"content,omitzero"`
	// Skipped says that skipIf succeeded, and no installer ran for Revision.
	Skipped bool `json:"skipped,omitempty"`
	// Unfinished is true from when an installer or interrupt first changes the node until it has been verified and has soaked.
	Unfinished bool `json:"unfinished,omitempty"`
	// Staged is a revision whose installer has succeeded, and whose interrupt has not happened yet.
	Staged *Staged `json:"staged,omitempty"`
	// NeededRevision is the revision that skipIf has found the node to need. It is cleared when the node is released.
	NeededRevision int64 `json:"probed,omitempty"`
	// NodePods are the DaemonSet and static pods that were ready before an installer ran.
	// They are kept here if the node is released unfinished.
	NodePods []Member `json:"daemons,omitempty"`
	// UnschedulableRevision is a revision whose drain evicted a quorum member that no other node could take.
	UnschedulableRevision int64 `json:"stranded,omitempty"`
	// Finished is when the node was released with Revision in effect.
	Finished time.Time `json:"finished,omitzero"`
	// Checked is when skipIf last succeeded or, on a node that is due again, when it was last up to date.
	Checked time.Time `json:"checked,omitzero"`
	// Drained is true if a drain evicted workloads from a node that was NeverUsed. That
	// keeps the emptied node from being taken for a new one.
	Drained bool `json:"emptied,omitempty"`
	// Spare is true if a start-up taint kept workloads off the node when Revision took effect. Such a node does not count as a canary.
	Spare bool `json:"spare,omitempty"`
	// RepeatedRevision is set while repeatInterval has made a finished node due again. It is the revision that the node had finished.
	RepeatedRevision int64 `json:"repeats,omitempty"`
	// NotBefore keeps a node that was just released from being started again at once.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Postponed is set when the gate refuses the node or its drain times out, and is cleared when that step succeeds.
	Postponed *Postponement `json:"setback,omitempty"`
}

// Postponement says why a node was released to be tried again later. Nothing on the node is broken.
type Postponement struct {
	Cause
	Revision int64     `json:"revision"`
	At       time.Time `json:"at"`
	// Generation is the rollout's at that time. An edit to the rollout may fix the cause, so it ends the wait.
	Generation int64 `json:"generation,omitempty"`
	// Tries counts the drains that have timed out in a row, and Pod is one that would not leave.
	Tries int     `json:"tries,omitempty"`
	Pod   *PodRef `json:"pod,omitempty"`
}

// PodRef names one pod, and not its replacement.
type PodRef struct {
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid"`
}

// UpToDate is when the node was last known to need nothing. It is zero if it never was, or that was not recorded.
func (r Record) UpToDate() time.Time { return cmp.Or(r.Finished, r.Checked) }

// NeverUsed reports whether the rollout has never finished or drained the node, nor let it run workloads with a revision in effect.
func (r Record) NeverUsed() bool {
	return (r.Revision == 0 || r.Spare) && r.UpToDate().IsZero() && !r.Drained
}

// DueAgain returns the record of a finished node that has to repeat the revision. It keeps
// its config, and needs the installer and the interrupt again.
func (r Record) DueAgain() Record {
	return Record{Content: Content{Config: r.Content.Config}, RepeatedRevision: r.Revision, Checked: cmp.Or(r.UpToDate(), time.Unix(0, 0).UTC())}
}

// Staged is an installation that has yet to take effect.
type Staged struct {
	Revision int64   `json:"revision"`
	Content  Content `json:"content"`
	// Installation is the name of the installer's pod.
	Installation string `json:"installation"`
	// Members are the static members as they were before the installer, which may have restarted them.
	Members []Member `json:"members,omitempty"`
}

// Has reports whether the node has finished the given revision.
func (r Record) Has(revision int64, content Content) bool {
	return r.Revision == revision && !r.Unfinished && r.Content.Equal(content)
}

// ReadRecord returns a node's record for a rollout, or an error if the annotation is malformed.
func ReadRecord(node *corev1.Node, rollout string) (Record, error) {
	text, ok := node.Annotations[AnnotationRecordPrefix+rollout]
	if !ok {
		return Record{}, nil
	}
	var r Record
	if err := decode(text, &r); err != nil {
		return Record{}, fmt.Errorf("reading annotation %s%s of node %s: %w", AnnotationRecordPrefix, rollout, node.Name, err)
	}
	return r, nil
}

// Encode returns the value of the record's annotation.
func (r Record) Encode() (string, error) {
	r.Version = version
	data, err := json.Marshal(r)
	if err != nil {
		return "", fmt.Errorf("encoding a node's record: %w", err)
	}
	return string(data), nil
}
