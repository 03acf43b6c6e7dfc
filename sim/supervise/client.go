package supervise

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/quorate-dev/quorate/sim/kube"
)

// A client's line is part of a history if it begins with the prefix. The version and a record follow.
const historyPrefix, historyVersion = "quorate-history/", "1"

// historyRecord is described in docs/workloads.md.
type historyRecord struct {
	Type     string  `json:"type"`
	Quorum   string  `json:"quorum"`
	Election string  `json:"election"`
	ID       int64   `json:"id"`
	Key      string  `json:"key"`
	Value    *string `json:"value"`
	Server   string  `json:"server"`
	Leader   string  `json:"leader"`
	Error    string  `json:"error"`
}

// client is the state of a replica that prints a history of reads and writes.
type client struct {
	// declared is set if the replica's image has client: true.
	declared bool
	*kube.Client
	// open holds the operations under way, by the client's own IDs.
	open map[int64]kube.Operation
}

// takeHistory reports the history records among the lines, and returns the other lines.
func (r *Replica) takeHistory(lines []byte) (rest []byte) {
	for line := range bytes.Lines(lines) {
		switch before, text, found := bytes.Cut(line, []byte(historyPrefix)); {
		case !found:
			rest = append(rest, line...)
		case !r.client.declared:
			r.Fail(errors.New("it prints a history, but its image lacks client: true"))
		case len(before) > 0:
			r.Fail(fmt.Errorf("a line of its history is wrong: nothing may come before %q, such as a logger's time", historyPrefix))
		default:
			if err := r.record(text); err != nil {
				r.Fail(fmt.Errorf("a line of its history is wrong: %w", err))
			}
		}
	}
	return rest
}

func (r *Replica) record(text []byte) error {
	version, body, _ := bytes.Cut(text, []byte(" "))
	if string(version) != historyVersion {
		return fmt.Errorf("it must begin with %q", historyPrefix+historyVersion+" ")
	}
	var h historyRecord
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&h); err != nil {
		return err
	}
	switch outcome := kube.Outcome(h.Type); {
	case decoder.More():
		return errors.New("it holds more than one record")
	case h.Type == "client":
		return r.introduce(&h)
	case r.client.Client == nil:
		return errors.New(`the first must have the type "client"`)
	case h.Type == "read" || h.Type == "write":
		return r.invoke(&h)
	case outcome == kube.Succeeded || outcome == kube.Failed || outcome == kube.Unknown:
		return r.complete(&h)
	}
	return fmt.Errorf("the type %.40q is none of client, read, write, ok, failed and unknown", h.Type)
}

func (r *Replica) introduce(h *historyRecord) error {
	election, err := time.ParseDuration(h.Election)
	switch {
	case r.client.Client != nil:
		return errors.New(`only the first may have the type "client"`)
	case !strings.Contains(h.Quorum, "/"):
		return errors.New(`a client needs its store's quorum, as "namespace/name"`)
	case err != nil || election <= 0:
		return errors.New(`a client needs the time that an election may take, such as "5s"`)
	}
	r.client.Client = &kube.Client{Pod: r.Name(), Image: r.Container.Image, Quorum: h.Quorum, Election: election}
	r.client.open = map[int64]kube.Operation{}
	r.pods.host.Emit(r.client.Client)
	return nil
}

func (r *Replica) invoke(h *historyRecord) error {
	p := r.pods
	p.operations++
	op := kube.Operation{Client: r.client.Client, ID: p.operations, Began: p.host.Clock.Now(), Write: h.Type == "write", Key: h.Key, Server: h.Server}
	switch _, taken := r.client.open[h.ID]; {
	case taken:
		return fmt.Errorf("the operation with the id %d has not ended", h.ID)
	case h.Key == "":
		return fmt.Errorf("a %s needs a key", h.Type)
	case op.Write:
		op.Value = h.Value
	case h.Value != nil:
		return errors.New(`the value of a read belongs in its "ok"`)
	}
	r.client.open[h.ID] = op
	p.host.Emit(&op)
	return nil
}

func (r *Replica) complete(h *historyRecord) error {
	op, found := r.client.open[h.ID]
	if !found {
		return fmt.Errorf("no operation with the id %d is under way", h.ID)
	}
	delete(r.client.open, h.ID)
	op.Outcome, op.Server, op.Leader, op.Error = kube.Outcome(h.Type), cmp.Or(h.Server, op.Server), h.Leader, h.Error
	if !op.Write && op.Outcome == kube.Succeeded {
		op.Value = h.Value
	}
	r.pods.host.Emit(&op)
	return nil
}

// abandonOperations ends the unfinished operations of a process that has exited.
func (r *Replica) abandonOperations() {
	for _, id := range slices.Sorted(maps.Keys(r.client.open)) {
		_ = r.complete(&historyRecord{Type: string(kube.Unknown), ID: id, Error: "the client ended"}) // It cannot fail for an open operation.
	}
}
