// Package live runs a scenario on a real API server, whoever provides its machines.
//
// [API] is the server as the models and the harness see it: calls go out over
// HTTP, and watches of every kind fill the Reader. [Run] adds the operator, on a
// real manager whose HTTP transport observes its calls and injects faults. An
// operator's binaries run in sandboxes instead, and their calls pass through the same transport.
//
// The goroutine that calls Run is the loop, and owns all state that has no lock. Other
// goroutines, such as the watches and the operator's, hand it work with Post.
//
// Events are ordered by etcd's revisions, which count the commits of all kinds. An object is
// read before and after each write, to find what the write changed. Every other event is
// placed after the newest revision that was known when it happened.
package live
