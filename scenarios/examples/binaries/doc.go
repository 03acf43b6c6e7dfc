// Package binaries holds operators that are tested from their own binaries and manifests, and
// the tests that take them through the command line.
package binaries
