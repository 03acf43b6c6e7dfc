// Package expiry keeps a write from being sent after the check that allowed it has expired. A context's deadline
// cannot do that, because it also abandons a write that a slow server is already handling.
package expiry

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"
)

// ErrExpired is why such a write fails. The server has not carried it out.
var ErrExpired = errors.New("the write was not sent, because the check that allowed it has expired")

type key struct{}

// Within returns a context whose writes may be sent only during the next d.
func Within(ctx context.Context, d time.Duration) context.Context {
	return context.WithValue(ctx, key{}, time.Now().Add(d))
}

// Guard applies the limit of a request's context, if it has one.
func Guard(req *http.Request) *http.Request {
	if limit, limited := req.Context().Value(key{}).(time.Time); limited {
		return Before(req, limit, ErrExpired)
	}
	return req
}

// Before returns a request that fails with refusal unless it is sent before the limit. The time is checked when
// the body is read, since that happens last, after any wait for a connection or a retry.
func Before(req *http.Request, limit time.Time, refusal error) *http.Request {
	if req.Body == nil || req.Body == http.NoBody {
		return req
	}
	guarded := *req
	guarded.Body = &body{ReadCloser: req.Body, limit: limit, refusal: refusal}
	if req.GetBody != nil {
		guarded.GetBody = func() (io.ReadCloser, error) {
			again, err := req.GetBody()
			return &body{ReadCloser: again, limit: limit, refusal: refusal}, err
		}
	}
	return &guarded
}

type body struct {
	io.ReadCloser
	limit   time.Time
	refusal error
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	// The monotonic clock stands still while a machine is suspended, and the other may be set back.
	if now := time.Now(); n > 0 && (!now.Before(b.limit) || !now.Round(0).Before(b.limit.Round(0))) {
		return 0, b.refusal
	}
	return n, err
}
