package kubehttp

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Respond returns a response with that body, which it closes if the body is an io.Closer.
func Respond(code int, media string, body io.Reader) *http.Response {
	closer, ok := body.(io.ReadCloser)
	if !ok {
		closer = io.NopCloser(body)
	}
	return &http.Response{
		StatusCode: code, Status: fmt.Sprintf("%d %s", code, http.StatusText(code)), Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
		Header: http.Header{"Content-Type": {media}}, Body: closer, ContentLength: -1,
	}
}

// Text returns a response in plain text.
func Text(code int, text string) *http.Response {
	return Respond(code, "text/plain; charset=utf-8", strings.NewReader(text))
}

// Refusal returns the response with which a server sends a StatusError, in JSON.
// Any other error is returned as it is, even one that wraps a StatusError.
func Refusal(err error) (*http.Response, error) {
	failure, ok := err.(apierrors.APIStatus)
	if !ok {
		return nil, err
	}
	status := failure.Status()
	status.TypeMeta = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}
	data, _ := json.Marshal(&status) // A Status always encodes.
	response := Respond(int(status.Code), runtime.ContentTypeJSON, bytes.NewReader(data))
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		response.Header.Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	return response, nil
}

// StatusError returns a refusal that is about the request itself, and names no object.
func StatusError(code int32, reason metav1.StatusReason, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Status: metav1.StatusFailure, Code: code, Reason: reason, Message: message, Details: &metav1.StatusDetails{}}}
}
