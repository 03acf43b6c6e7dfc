package custom

import (
	"context"
	"fmt"
	"maps"
	"slices"

	structural "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// The most that a real server lets one rule, and all of a schema's, cost at worst.
const ruleCostLimit, schemaCostLimit = 1e7, 1e8

// schemaCheck finds the common reasons for which a real server refuses a schema. The library that finds all of them
// would link gRPC and OpenTelemetry into every user's tests.
type schemaCheck struct {
	errs field.ErrorList
	cost float64
}

// schemaPosition is where in an object a part of the schema applies.
type schemaPosition struct {
	path *field.Path
	// count is the most times that the position can occur in one object, or negative if there is no bound.
	count float64
	// uncorrelated is set below a list whose items cannot be matched with their previous versions.
	uncorrelated, root bool
}

func checkInstallable(s *structural.Structural) error {
	var in schemaCheck
	path := field.NewPath("openAPIV3Schema")
	if in.walk(s, schemaPosition{path: path, count: 1, root: true}); in.cost > schemaCostLimit && len(in.errs) == 0 {
		in.errs = append(in.errs, field.Forbidden(path, tooCostly("estimated cost of all rules", in.cost/schemaCostLimit)))
	}
	if len(in.errs) > 0 {
		return in.errs.ToAggregate()
	}
	errs, err := defaulting.ValidateDefaults(context.Background(), path, s, true, true)
	if err != nil {
		return err
	}
	return errs.ToAggregate()
}

func tooCostly(what string, factor float64) string {
	return fmt.Sprintf("%s exceeds the budget by a factor of %.3g (simplify it, or add maxItems, maxProperties and maxLength to what it reads)", what, factor)
}

func (in *schemaCheck) walk(s *structural.Structural, at schemaPosition) {
	if len(s.XValidations) > 0 {
		in.checkRules(s, at)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Properties)) {
		in.walk(new(s.Properties[name]), schemaPosition{path: at.path.Child("properties").Key(name), count: at.count, uncorrelated: at.uncorrelated})
	}
	var limits structural.ValueValidation
	if s.ValueValidation != nil {
		limits = *s.ValueValidation
	}
	if s.Items != nil {
		keyed := s.XListType != nil && *s.XListType == "map"
		in.walk(s.Items, schemaPosition{path: at.path.Child("items"), count: at.times(limits.MaxItems), uncorrelated: at.uncorrelated || !keyed})
	}
	if rest := s.AdditionalProperties; rest != nil && rest.Structural != nil {
		in.walk(rest.Structural, schemaPosition{path: at.path.Child("additionalProperties"), count: at.times(limits.MaxProperties), uncorrelated: at.uncorrelated})
	}
}

func (p schemaPosition) times(most *int64) float64 {
	if most == nil || p.count < 0 {
		return -1
	}
	return p.count * float64(*most)
}

func (in *schemaCheck) checkRules(s *structural.Structural, at schemaPosition) {
	path := at.path.Child("x-kubernetes-validations")
	results, err := cel.Compile(s, model.SchemaDeclType(s, at.root || s.XEmbeddedResource), celconfig.PerCallLimit,
		environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()), cel.StoredExpressionsEnvLoader())
	if err != nil {
		in.errs = append(in.errs, field.InternalError(path, err))
	}
	for i, result := range results {
		rule, count := path.Index(i).Child("rule"), at.count
		if count < 0 {
			count = float64(result.MaxCardinality)
		}
		cost := count * float64(result.MaxCost)
		in.cost += cost
		switch {
		case result.Error != nil:
			in.errs = append(in.errs, field.Invalid(rule, s.XValidations[i].Rule, result.Error.Detail))
		case result.MessageExpressionError != nil:
			in.errs = append(in.errs, field.Invalid(path.Index(i).Child("messageExpression"), s.XValidations[i].MessageExpression, result.MessageExpressionError.Detail))
		case result.UsesOldSelf && at.uncorrelated:
			in.errs = append(in.errs, field.Invalid(rule, s.XValidations[i].Rule, "oldSelf cannot be used below a list whose x-kubernetes-list-type is not map"))
		case cost > ruleCostLimit:
			in.errs = append(in.errs, field.Forbidden(rule, tooCostly("estimated rule cost", cost/ruleCostLimit)))
		}
	}
}
