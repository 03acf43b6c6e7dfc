package cli

import "github.com/quorate-dev/quorate/reports/trace"

const interruptedLine = "Interrupted. The results so far are saved."

func statusOf(verdict trace.Verdict) error {
	switch verdict {
	case trace.Pass:
		return nil
	case trace.Fail:
		return Violated
	default:
		return NoVerdict
	}
}
