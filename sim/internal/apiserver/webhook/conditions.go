package webhook

import (
	"context"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/matchconditions"
	"k8s.io/apiserver/pkg/cel/environment"

	"github.com/quorate-dev/quorate/sim/kube"
)

// Conditions compiles each match condition once. It is safe for concurrent use.
type Conditions struct{ compiled sync.Map }

var compiler = sync.OnceValue(func() cel.Compiler {
	return cel.NewCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
})

// match reports whether a request meets all of a webhook's match conditions.
func (c *Conditions) match(h *hook, request *admission.VersionedAttributes) (bool, error) {
	if len(h.MatchConditions) == 0 {
		return true, nil
	}
	conditions := make([]cel.CompilationResult, len(h.MatchConditions))
	for i, condition := range h.MatchConditions {
		compiled, known := c.compiled.Load(condition)
		if !known {
			compiled = compiler().CompileCELExpression(new(matchconditions.MatchCondition(condition)), cel.OptionalVariableDeclarations{}, environment.StoredExpressions)
			c.compiled.Store(condition, compiled)
		}
		if conditions[i] = compiled.(cel.CompilationResult); conditions[i].Error != nil {
			// Either a real server would have refused the configuration, or the expression uses the authorizer.
			reason, _, _ := strings.Cut(conditions[i].Error.Detail, "\n")
			return false, kube.NotModelled("the webhook match condition %q: %s", condition.Expression, reason)
		}
	}
	result := matchconditions.NewMatcher(cel.NewCondition(conditions), h.FailurePolicy, "webhook", "admit", h.Name).Match(context.Background(), request, nil, nil)
	if result.Error != nil {
		return false, apierrors.NewForbidden(request.GetResource().GroupResource(), request.GetName(), result.Error)
	}
	return result.Matches, nil
}
