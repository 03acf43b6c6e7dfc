package trace

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// format distinguishes a trace from other JSON. It is also the gzip header's comment.
const format = "quorate-trace"

// maxBytes bounds an unpacked trace, at some five million events.
const maxBytes = 1 << 30

// compression takes 30% less time than gzip's default level, for a file that is 2% larger.
const compression = 5

type header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
}

// Write stores a trace as gzipped JSON.
func Write(w io.Writer, t *Trace) error {
	packed, _ := gzip.NewWriterLevel(w, compression) // Only an invalid level is an error.
	packed.Comment = format
	encoder := json.NewEncoder(packed)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(struct {
		header
		*Trace
	}{header{format, Version}, t})
	if err == nil {
		err = packed.Close()
	}
	if err != nil {
		return fmt.Errorf("writing a trace: %w", err)
	}
	return nil
}

// Read loads a trace, gzipped or not.
func Read(r io.Reader) (*Trace, error) {
	text, err := unpack(r)
	if err != nil {
		return nil, explain("trace", err)
	}
	var h header
	if err := decode(text, &h); err != nil {
		return nil, explain("trace", err)
	}
	if h.Format != format {
		return nil, errors.New("not a Quorate trace: those are the files named *.trace.json.gz")
	}
	if err := checkVersion("trace", h.Version); err != nil {
		return nil, err
	}
	t := &Trace{}
	if err := decode(text, t); err != nil {
		return nil, explain("trace", err)
	}
	if err := t.checkRefs(); err != nil {
		return nil, explain("trace", err)
	}
	return t, nil
}

func unpack(r io.Reader) ([]byte, error) {
	buffered := bufio.NewReader(r)
	r = buffered
	if magic, _ := buffered.Peek(1); len(magic) == 1 && magic[0] == 0x1f {
		packed, err := gzip.NewReader(buffered)
		if err != nil {
			return nil, err
		}
		r = packed
	}
	text, err := io.ReadAll(io.LimitReader(r, maxBytes+1))
	if len(text) > maxBytes {
		return nil, errors.New("it unpacks to more than 1 GiB")
	}
	return text, err
}

// decode is like json.Unmarshal, but reports truncated input as io.ErrUnexpectedEOF.
func decode[T any](text []byte, into *T) error {
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if decoder.More() {
		return errors.New("there is extra data after its end")
	}
	return nil
}

func explain(what string, err error) error {
	switch {
	case errors.Is(err, io.EOF):
		return fmt.Errorf("the %s is empty", what)
	case errors.Is(err, io.ErrUnexpectedEOF):
		return fmt.Errorf("the %s is truncated: copy or download it again, or repeat the run", what)
	}
	return fmt.Errorf("not a Quorate %s, or a damaged one: %w", what, err)
}

func checkVersion(what string, version int) error {
	switch {
	case version > Version:
		return fmt.Errorf("the %s has format version %d, and this Quorate reads version %d: use a newer Quorate", what, version, Version)
	case version < 1:
		return fmt.Errorf("not a Quorate %s: it has no format version", what)
	}
	return nil
}

// checkRefs makes sure that following the references cannot fail or loop.
func (t *Trace) checkRefs() error {
	key := func(k KeyRef) bool { return k >= 1 && int(k) <= len(t.Keys) }
	objects := func(refs ...ObjectRef) bool {
		for _, o := range refs {
			if o < 0 || int(o) > len(t.Objects) {
				return false
			}
		}
		return true
	}
	for i, o := range t.Objects {
		if !key(o.Key) || o.Base < 0 || int(o.Base) > i {
			return fmt.Errorf("object %d refers to something that is not there", i+1)
		}
	}
	for i := range t.Events {
		e := &t.Events[i]
		ok := (e.Change == nil || key(e.Change.Key) && objects(e.Change.Old, e.Change.New)) && (e.Call == nil || key(e.Call.Key) && objects(e.Call.Items...))
		if e.Read != nil {
			ok = ok && key(e.Read.Key) && objects(e.Read.Items...)
			for _, s := range e.Read.Stale {
				ok = ok && key(s.Key) && objects(s.Seen, s.True)
			}
		}
		if !ok {
			return fmt.Errorf("event %d refers to something that is not there", i)
		}
	}
	return nil
}
