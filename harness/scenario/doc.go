// Package scenario is the format of scenario files: a cluster, steps that
// change or break it, and what should be true of it.
//
// [Load] reads files and [Marshal] writes them. A scenario is also easy to build
// in Go, as generators do. A zero field is a field left out of the file, and
// stays zero when loaded; methods such as [Scenario.RunFor] supply the defaults.
// Runs share a scenario, so call [Scenario.Clone] before editing one.
package scenario
