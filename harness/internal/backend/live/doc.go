// Package live runs a scenario on a real API server, whoever provides its machines.
//
// [API] is the server as the models and the harness see it: calls go out over
// HTTP, and watches of every kind fill the Reader. [Run] adds the operator, on a
// real manager whose HTTP transport observes its calls and injects faults. An
// operator's binaries run in sandboxes instead, and their calls pass through the same transport.
//
// One goroutine, the caller's, is the loop, and owns all state that has no lock.
// The others (watches, the operator's) leave it work with Post.
//
// Order comes from etcd, whose revisions count the commits of all kinds. A write
// is bracketed by two looks at its object, which tell what it changed, and every
// other event is placed after the newest revision known when it happened.
package live
