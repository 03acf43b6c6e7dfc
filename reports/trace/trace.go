// Package trace defines what Quorate stores about runs: the trace of one run, from which its report is made, and the list in
// results.json. It does not import Kubernetes.
package trace

import (
	"encoding/json"
	"time"
)

// Version is the version of the trace format and of results.json. Fields may be
// added within a version.
const Version = 1

// Trace is all that happened in one run. It holds no value of any Secret.
type Trace struct {
	Result Result `json:"result"`
	// Scenario is the text of the scenario file. Description is the scenario's description field.
	Scenario    string `json:"scenario"`
	Description string `json:"description,omitempty"`
	// Versions are those of the programs and libraries that made the run.
	Versions map[string]string `json:"versions,omitempty"`
	// Zero is the cluster's time when set-up ended. Events count seconds from it.
	Zero time.Time `json:"zero"`
	// Keys and Objects are the tables that KeyRef and ObjectRef point into.
	Keys    []Key    `json:"keys"`
	Objects []Object `json:"objects"`
	// Events are in their true order.
	Events []Event `json:"events"`
}

// KeyRef is a position in Trace.Keys, counted from 1. Zero means none.
type KeyRef int

// ObjectRef is a position in Trace.Objects, counted from 1. Zero means absent.
type ObjectRef int

// Key names an object. The key of a list has no name.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// Object is one state of an object, without its managed fields.
type Object struct {
	Key KeyRef `json:"key"`
	// Body is a JSON merge patch on Base, which comes earlier in the table, or
	// the whole object when there is no Base.
	Base ObjectRef       `json:"base,omitempty"`
	Body json.RawMessage `json:"body"`
}
