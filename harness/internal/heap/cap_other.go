//go:build !linux

package heap

import "math"

func allowed() int64 { return math.MaxInt64 }
