// Package kube holds the types that the simulator, the real backends and the harness share: calls to an API
// server, the changes that they commit, machines and what runs on them, and the events of a run.
//
// Two rules hold everywhere. Stored objects are immutable, so whoever gets one from a Reader, a
// Response or a Change must copy it before editing it. And a cluster has one event loop, called
// "the loop". All methods and callbacks run on it, so none needs a lock.
package kube
