package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/quorate-dev/quorate/sim/kube"
	"github.com/quorate-dev/quorate/sim/kubehttp"
)

// stream is the body of a watch. Changes queue up as they are delivered, and
// are filtered and encoded on the goroutine that reads them.
type stream struct {
	*exchange
	ctx     context.Context
	cancel  context.CancelFunc
	encoded bytes.Buffer

	mu sync.Mutex
	// changes ends with nil once the watch has expired.
	changes []*kube.Change
	wake    chan struct{}
}

func (x *exchange) watch(options *internalversion.ListOptions) (*http.Response, error) {
	if x.traits.Unmodelled {
		return nil, x.unmodelled(x.http, "")
	}
	s := &stream{exchange: x, wake: make(chan struct{}, 1)}
	// The timeout of an informer, which asks for bookmarks, is ignored. It comes from a random source that no seed controls.
	if seconds := ptr.Deref(options.TimeoutSeconds, 0); seconds > 0 && !options.AllowWatchBookmarks {
		s.ctx, s.cancel = context.WithTimeout(x.http.Context(), time.Duration(seconds)*time.Second)
	} else {
		s.ctx, s.cancel = context.WithCancel(x.http.Context())
	}
	since, err := s.begin(options)
	if err == nil {
		err = x.server.Watch(s.ctx, x.call, since, s.deliver, s.expire)
	}
	if apierrors.IsResourceExpired(err) {
		s.expire()
	} else if err != nil {
		s.cancel()
		return nil, err
	}
	media := x.format.media
	if media == runtime.ContentTypeProtobuf {
		media += ";stream=watch"
	}
	return kubehttp.Respond(http.StatusOK, media, s), nil
}

// begin writes the initial events, and returns the revision after which changes are delivered.
func (s *stream) begin(options *internalversion.ListOptions) (uint64, error) {
	fresh := options.ResourceVersion == "" || options.ResourceVersion == "0"
	initial := ptr.Deref(options.SendInitialEvents, fresh)
	if !initial && !fresh {
		since, err := strconv.ParseUint(options.ResourceVersion, 10, 64)
		if err != nil {
			return 0, apierrors.NewBadRequest("invalid resource version: " + err.Error())
		}
		if s.call.Fields != nil {
			err = s.catalog.CheckFields(s.traits.Kind, s.call.Fields)
		}
		if kube.IsNotModelled(err) {
			s.server.Unmodelled(err)
		}
		return since, err
	}
	list := *s.call
	list.Verb, list.Limit, list.Continue = kube.List, 0, ""
	result, err := s.server.Fill(s.ctx, &list)
	if err != nil || !initial {
		return result.Revision, err
	}
	for _, obj := range result.Items {
		if err := s.writeStored(watch.Added, obj); err != nil {
			return 0, err
		}
	}
	if options.SendInitialEvents != nil && options.AllowWatchBookmarks {
		err = s.writeStored(watch.Bookmark, s.bookmark(result.Revision))
	}
	return result.Revision, err
}

func (s *stream) bookmark(revision uint64) client.Object {
	var mark client.Object = &unstructured.Unstructured{}
	if blank, err := s.catalog.Scheme().New(s.traits.Kind); err == nil && !s.traits.Custom {
		mark = blank.(client.Object)
	}
	mark.GetObjectKind().SetGroupVersionKind(s.traits.Kind)
	mark.SetResourceVersion(strconv.FormatUint(revision, 10))
	mark.SetAnnotations(map[string]string{metav1.InitialEventsAnnotationKey: "true"})
	return mark
}

func (s *stream) deliver(change *kube.Change) {
	if s.call.Namespace != "" && change.Key.Namespace != s.call.Namespace {
		return
	}
	s.enqueue(change)
}

func (s *stream) expire() { s.enqueue(nil) }

func (s *stream) enqueue(change *kube.Change) {
	s.mu.Lock()
	s.changes = append(s.changes, change)
	s.mu.Unlock()
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Events is the body of a watch, for a reader that must not block.
type Events interface {
	// Ready reports whether Take would have anything to do.
	Ready() bool
	// Take returns the events so far, and an error once the watch has ended. The bytes are valid until the next call.
	Take() ([]byte, error)
}

// Ready implements Events.
func (s *stream) Ready() bool { return len(s.wake) > 0 || s.ctx.Err() != nil }

// Take implements Events.
func (s *stream) Take() ([]byte, error) {
	select {
	case <-s.wake:
	default:
	}
	err := s.drain()
	return s.encoded.Next(s.encoded.Len()), cmp.Or(err, s.ctx.Err())
}

// Read implements io.Reader.
func (s *stream) Read(p []byte) (int, error) {
	for s.encoded.Len() == 0 {
		select {
		case <-s.ctx.Done():
			return 0, io.EOF
		case <-s.wake:
		}
		if err := s.drain(); err != nil {
			return 0, err
		}
	}
	return s.encoded.Read(p)
}

func (s *stream) drain() error {
	s.mu.Lock()
	changes := s.changes
	s.changes = nil
	s.mu.Unlock()
	for _, change := range changes {
		if err := s.writeChange(change); err != nil {
			return err
		}
		if change == nil {
			s.cancel()
			break
		}
	}
	return nil
}

// Close implements io.Closer.
func (s *stream) Close() error {
	s.cancel()
	return nil
}

// writeChange shows an object that enters or leaves the selection as added or deleted.
func (s *stream) writeChange(change *kube.Change) error {
	if change == nil {
		status := apierrors.NewResourceExpired("too old resource version").ErrStatus
		status.TypeMeta = statusType()
		return s.write(watch.Error, &status)
	}
	switch was, is := s.selects(change.Old), s.selects(change.New); {
	case was && is:
		return s.writeStored(watch.Modified, change.New)
	case is:
		return s.writeStored(watch.Added, change.New)
	case was:
		return s.writeStored(watch.Deleted, atRevision(change.Old, change.Revision))
	}
	return nil
}

func (s *stream) selects(stored client.Object) bool {
	if stored == nil || s.call.Labels != nil && !s.call.Labels.Matches(labels.Set(stored.GetLabels())) {
		return false
	}
	if s.call.Fields == nil {
		return true
	}
	// An object that cannot be converted is selected, so that writing it reports the error.
	obj, err := s.catalog.Convert(stored, s.traits.Kind)
	return err != nil || s.call.Fields.Matches(s.catalog.Fields(obj))
}

func (s *stream) writeStored(what watch.EventType, stored client.Object) (err error) {
	var obj runtime.Object
	if s.format.table {
		obj, err = s.table([]client.Object{stored}, kube.RevisionOf(stored), "")
	} else {
		obj, err = s.present(stored)
	}
	if err != nil {
		return err
	}
	return s.write(what, obj)
}

func (s *stream) write(what watch.EventType, obj runtime.Object) error {
	raw, err := s.encode(obj)
	if err != nil {
		return err
	}
	event := metav1.WatchEvent{Type: string(what), Object: runtime.RawExtension{Raw: raw}}
	if s.format.media != runtime.ContentTypeProtobuf {
		return json.NewEncoder(&s.encoded).Encode(&event)
	}
	frame, err := event.Marshal()
	s.encoded.Write(binary.BigEndian.AppendUint32(nil, uint32(len(frame))))
	s.encoded.Write(frame)
	return err
}
