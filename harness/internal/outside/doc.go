// Package outside holds the slow tests of operators that run from their own binaries,
// other people's among them. They have the build tag outside; see `make test-binaries`.
package outside
