package reports

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/quorate-dev/quorate/reports/trace"
)

// maxPage limits the size of a report. The trace inside it is compressed about twentyfold.
const maxPage = 256 << 20

// ReadRun reads a trace from its own file, or from the report that contains it.
func ReadRun(path string) (*trace.Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	tr, err := readRun(bufio.NewReader(file))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return tr, nil
}

func readRun(r *bufio.Reader) (*trace.Trace, error) {
	const wanted = "name one run's report, such as out/pdb-stall/core-1.html, or its trace"
	start, err := r.Peek(r.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, errors.New("it cannot be read as a file: " + wanted)
	}
	switch start = bytes.TrimLeft(start, "\ufeff \t\r\n"); {
	case len(start) == 0, start[0] == '{', start[0] == 0x1f:
		return trace.Read(r)
	case start[0] != '<':
		return nil, errors.New("neither a report nor a trace: " + wanted)
	}
	page, err := io.ReadAll(io.LimitReader(r, maxPage+1))
	if err != nil {
		return nil, err
	} else if len(page) > maxPage {
		return nil, fmt.Errorf("a page of more than %d MiB: name the trace beside it", maxPage>>20)
	}
	_, element, found := bytes.Cut(page, []byte(`<data id="trace"`))
	if !found {
		return nil, errors.New("this page holds no trace: " + wanted)
	}
	_, packed, _ := bytes.Cut(element, []byte(">"))
	packed, _, found = bytes.Cut(packed, []byte("<"))
	if !found {
		return nil, errors.New("the report is truncated: copy or download it again, or repeat the run")
	}
	return trace.Read(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(bytes.TrimSpace(packed))))
}

// MainViolation is the violation that a run's report explains first, or nil.
func MainViolation(r *trace.Result) *trace.Violation {
	if i := mainViolation(r); i >= 0 {
		return &r.Violations[i]
	}
	return nil
}
