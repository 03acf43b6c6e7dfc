package apiserver

import (
	"github.com/quorate-dev/quorate/sim/internal/apiserver/rbac"
	"github.com/quorate-dev/quorate/sim/kube"
)

// Authorize returns nil, or the error with which RBAC refuses a request. Do does not call it.
func (s *Server) Authorize(a kube.Access) error { return s.rbac().Authorize(a) }

func (s *Server) rbac() *rbac.Policy {
	if s.policy == nil {
		s.policy = rbac.New(&s.store)
	}
	return s.policy
}
