package main

import (
	"encoding/json"
	"fmt"
	"log"
	"sync/atomic"
)

// record is a line of the history, as docs/workloads.md describes it.
type record struct {
	Type     string  `json:"type"`
	Quorum   string  `json:"quorum,omitempty"`
	Election string  `json:"election,omitempty"`
	ID       int64   `json:"id,omitempty"`
	Key      string  `json:"key,omitempty"`
	Value    *string `json:"value,omitempty"`
	Server   string  `json:"server,omitempty"`
	Leader   string  `json:"leader,omitempty"`
	Error    string  `json:"error,omitempty"`
}

type history struct{ lastID atomic.Int64 }

func (*history) print(r record) {
	line, err := json.Marshal(r)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("quorate-history/1 %s\n", line)
}

// do records an operation, and reports whether it succeeded.
func (h *history) do(call record, operation func() (record, error)) bool {
	call.ID = h.lastID.Add(1)
	h.print(call)
	result, err := operation()
	if result.ID, result.Type = call.ID, "ok"; err != nil {
		// A write that has timed out may still be committed.
		result.Type, result.Error = "unknown", err.Error()
	}
	h.print(result)
	return err == nil
}
