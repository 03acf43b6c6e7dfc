// Package differential_test holds the simulator to a real control plane: the
// api, http and rbac files compare the API servers, and the model files the controllers.
package differential_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestDifferential(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Differential")
}
