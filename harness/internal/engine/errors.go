package engine

import (
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/quorate-dev/quorate/harness/scenario"
)

// writeError describes a failed write that the scenario asked for. If the server refused the content, the error is bad
// input. Otherwise it is a reason for having no verdict.
func writeError(pos scenario.Pos, doing string, err error) error {
	if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || meta.IsNoMatchError(err) {
		return scenario.Problems{{Pos: pos, Message: doing + ": " + err.Error()}}
	}
	return fmt.Errorf("%s: %w", at(pos, doing), err)
}

func at(pos scenario.Pos, message string) string {
	if pos.File == "" {
		return message
	}
	return pos.String() + ": " + message
}
