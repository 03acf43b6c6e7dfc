//go:build !linux

package lockstep

import "errors"

func (p *Process) spawn() error { return errors.ErrUnsupported }
