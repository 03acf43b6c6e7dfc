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

// Record is what a node has of one rollout. The zero value is a node that has nothing.
type Record struct {
	Version int `json:"v"`
	// Revision is the last one that was installed and took effect, or was skipped.
	Revision int64 `json:"revision,omitempty"`
	// Content is that revision's, with Unknown for whatever a later installer touched.
	Content Content `json:"content,omitzero"`
	// Skipped says that skipIf succeeded, and no installer ran for Revision.
	Skipped bool `json:"skipped,omitempty"`
	// Unfinished says that the node was touched and has yet to be installed, interrupted, verified or soaked.
	Unfinished bool `json:"unfinished,omitempty"`
	// Staged is a revision whose installer has succeeded, and whose interrupt is still owed.
	Staged *Staged `json:"staged,omitempty"`
	// NeededRevision is the revision for which skipIf has said, in this hold, that the node needs it.
	NeededRevision int64 `json:"probed,omitempty"`
	// NodePods are the DaemonSet and static pods that were ready before an installer ran, while the node is given back unfinished.
	NodePods []Member `json:"daemons,omitempty"`
	// UnschedulableRevision is a revision whose drain evicted a member that then had nowhere to run.
	UnschedulableRevision int64 `json:"stranded,omitempty"`
	// Finished is when the node was given back with Revision in effect.
	Finished time.Time `json:"finished,omitzero"`
	// Checked is when skipIf last succeeded or, on a node that is due again, when it was last up to date.
	Checked time.Time `json:"checked,omitzero"`
	// Drained says that a drain has evicted work from a node which was Unused, so that it does not pass for new.
	Drained bool `json:"emptied,omitempty"`
	// Spare says that the node was one when Revision took effect. It ran no work then, so it is no canary.
	Spare bool `json:"spare,omitempty"`
	// RepeatedRevision is the revision that a node which is due again had finished, until it has once more.
	RepeatedRevision int64 `json:"repeats,omitempty"`
	// NotBefore keeps a node that was given back from being started again at once.
	NotBefore time.Time `json:"notBefore,omitzero"`
	// Postponed is set from when the gate was closed or the drain ran out of time, until that step succeeds.
	Postponed *Postponement `json:"setback,omitempty"`
}

// Postponement is why a node was given back to be tried later. Nothing on it is broken.
type Postponement struct {
	Cause
	Revision int64     `json:"revision"`
	At       time.Time `json:"at"`
	// Generation is that of the rollout. An edit may be the cure, so it ends the wait.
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

// NeverUsed reports whether the rollout has never finished or emptied the node, nor let it serve with a revision.
func (r Record) NeverUsed() bool {
	return (r.Revision == 0 || r.Spare) && r.UpToDate().IsZero() && !r.Drained
}

// DueAgain is the record of a finished node that is due once more: it keeps its config, and is owed the installer and its interrupt.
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

// ReadRecord returns what a node has of a rollout, or an error if the annotation is malformed.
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
