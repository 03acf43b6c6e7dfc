package cli

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
)

// prints catches what an operator in this process writes to os.Stdout, os.Stderr and package log.
// It uses a file, since a write to a pipe could block the simulation, and could not be read back at once.
type prints struct {
	in, out *os.File
	restore func()
}

func catchPrints() (*prints, error) {
	in, err := os.CreateTemp("", "quorate-prints-")
	if err != nil {
		return nil, fmt.Errorf("catching what the operator prints: %w", err)
	}
	out, err := os.Open(in.Name())
	// The file may hold secrets, so it is unlinked at once.
	if err = errors.Join(err, os.Remove(in.Name())); err != nil {
		return nil, fmt.Errorf("catching what the operator prints: %w", errors.Join(err, in.Close()))
	}
	stdout, stderr, logged := os.Stdout, os.Stderr, log.Writer()
	os.Stdout, os.Stderr = in, in
	log.SetOutput(in)
	return &prints{in: in, out: out, restore: func() {
		os.Stdout, os.Stderr = stdout, stderr
		log.SetOutput(logged)
	}}, nil
}

// take returns what was printed since the last call.
func (p *prints) take() []byte {
	text, err := io.ReadAll(p.out)
	if err != nil {
		return fmt.Appendf(text, "(the rest cannot be read: %v)\n", err)
	}
	return text
}

func (p *prints) close() {
	p.restore()
	_, _ = p.in.Close(), p.out.Close()
}
