package webhook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"time"

	registrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/utils/ptr"
)

// Caller posts a review to a webhook, and returns the body of a successful answer.
type Caller func(config *registrationv1.WebhookClientConfig, timeout time.Duration, review []byte) ([]byte, error)

// InMemory calls an http.Handler, which is nil while the operator is down.
func InMemory(handler func() http.Handler) Caller {
	return func(config *registrationv1.WebhookClientConfig, _ time.Duration, review []byte) (_ []byte, err error) {
		server := handler()
		if server == nil {
			return nil, errors.New("connection refused")
		}
		post, err := http.NewRequestWithContext(context.Background(), http.MethodPost, "https://webhook.invalid"+pathOf(config), bytes.NewReader(review))
		if err != nil {
			return nil, err
		}
		post.Header.Set("Content-Type", "application/json")
		// An HTTP server survives its handler's panic, and drops the connection.
		defer func() {
			if p := recover(); p != nil {
				err = fmt.Errorf("its handler panicked: %v", p)
			}
		}()
		reply := httptest.NewRecorder()
		if server.ServeHTTP(reply, post); reply.Code != http.StatusOK {
			return nil, fmt.Errorf("%s answered %d", pathOf(config), reply.Code)
		}
		return reply.Body.Bytes(), nil
	}
}

func pathOf(config *registrationv1.WebhookClientConfig) string {
	if service := config.Service; service != nil {
		return "/" + strings.TrimPrefix(ptr.Deref(service.Path, ""), "/")
	}
	if u, err := url.Parse(ptr.Deref(config.URL, "")); err == nil {
		return cmp.Or(u.Path, "/")
	}
	return "/"
}
