package scenario

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// parseSelector replaces metav1.ParseToLabelSelector, which cannot read "a!=b" and keeps only the last of "a=b,a=c".
func parseSelector(text string, target *metav1.LabelSelector) error {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return fmt.Errorf("reading the selector: %w", err)
	}
	for _, r := range requirements {
		expression := metav1.LabelSelectorRequirement{Key: r.Key(), Values: r.ValuesUnsorted()}
		switch r.Operator() {
		case selection.Equals, selection.DoubleEquals, selection.In:
			expression.Operator = metav1.LabelSelectorOpIn
		case selection.NotEquals, selection.NotIn:
			expression.Operator = metav1.LabelSelectorOpNotIn
		case selection.Exists:
			expression.Operator, expression.Values = metav1.LabelSelectorOpExists, nil
		case selection.DoesNotExist:
			expression.Operator, expression.Values = metav1.LabelSelectorOpDoesNotExist, nil
		default:
			return fmt.Errorf("a label selector cannot compare numbers, as %q does", r.String())
		}
		target.MatchExpressions = append(target.MatchExpressions, expression)
	}
	return nil
}
