package supervise

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/quorate-dev/quorate/sim/kube"
)

const (
	// tailSize is enough for the goroutine dump of a process that has crashed.
	tailSize = 256 << 10
	// The trace leaves out the text of an entry that is longer than entryLimit.
	entryLimit = 16 << 10
)

// output is what a process has written to its standard output and error.
type output struct {
	tail []byte
	// partial is a last line that has no line break yet.
	partial []byte
	// panicked is when it last logged a panic.
	panicked time.Time
}

// recovered is what apimachinery and controller-runtime log when they catch a panic.
var recovered = []byte("Observed a panic")

// Output takes what the process has written since the last time.
func (r *Replica) Output(text []byte) {
	o := &r.output
	if o.tail = append(o.tail, text...); len(o.tail) > 2*tailSize {
		o.tail = append(o.tail[:0], o.tail[len(o.tail)-tailSize:]...)
	}
	o.partial = append(o.partial, text...)
	end := bytes.LastIndexByte(o.partial, '\n') + 1
	if len(o.partial) > tailSize {
		end = len(o.partial)
	}
	whole := o.partial[:end]
	if r.Workload {
		whole = r.takeHistory(whole)
	}
	if r.pods.host.Detailed || bytes.Contains(whole, recovered) || bytes.Contains(whole, []byte(reconcileFailed)) {
		for _, entry := range entriesOf(string(whole)) {
			r.log(entry)
		}
	}
	o.partial = append(o.partial[:0], o.partial[end:]...)
}

func (r *Replica) flushOutput() {
	if len(r.output.partial) > 0 {
		r.Output([]byte("\n"))
	}
}

// entryStart matches the beginning of a log entry: JSON, klog's format, logfmt, a date or a Unix time.
var entryStart = regexp.MustCompile(`^(\{|[IWEF]\d{4} |(time|ts|level)=|\d{4}[-/]\d\d|\d\.\d+e\+09|panic: |fatal error: )`)

// entriesOf keeps a stack trace with the entry that it follows.
func entriesOf(text string) (entries []string) {
	for line := range strings.Lines(text) {
		if last := len(entries) - 1; last >= 0 && !entryStart.MatchString(line) && entryStart.MatchString(entries[last]) {
			if len(entries[last]) < tailSize {
				entries[last] += line
			}
		} else if strings.TrimSpace(line) != "" {
			entries = append(entries, line)
		}
	}
	return entries
}

func (r *Replica) log(entry string) {
	line := parseEntry(strings.ToValidUTF8(strings.TrimSpace(entry), "\uFFFD"))
	switch {
	case r.Workload:
	case strings.Contains(line.Message, string(recovered)):
		r.reportRecovered(line)
	case strings.Contains(line.Message, reconcileFailed):
		r.pods.host.Emit(failureIn(entry))
	}
	if host := r.pods.host; host.Detailed {
		// The whole entry is dropped. Cutting it could leave half of a secret, which redaction would no longer recognise.
		if len(entry) > entryLimit {
			line.Message, line.Fields = fmt.Sprintf("(an entry of %d bytes)", len(entry)), nil
			entry = line.Message
		}
		line.Source = &kube.LogSource{Pod: r.Pod.UID, Container: r.Container.Name, Restarts: r.Restarts, Text: strings.TrimRight(entry, "\r\n")}
		line.Process, line.Reconcile = r.Name(), r.burst.id
		host.Emit(line)
	}
}

var (
	severe = regexp.MustCompile(`^([EF]\d{4} |panic: |fatal error: )|^\S+\s+(ERROR|FATAL|D?PANIC)\b|\blevel=(?i:error|fatal)\b`)
	// header is the time, which the trace has anyway.
	header = regexp.MustCompile(`^([IWEF]\d{4} [\d:.]+ +\d+ |\d{4}-\d\d-\d\dT\S+\s+|\d{4}/\d\d/\d\d [\d:.]+ )`)
)

func parseEntry(entry string) *kube.Log {
	var fields map[string]json.RawMessage
	if json.Unmarshal([]byte(entry), &fields) != nil {
		return &kube.Log{IsError: severe.MatchString(entry), Message: header.ReplaceAllString(entry, "")}
	}
	take := func(key string) (text string) {
		if raw := fields[key]; json.Unmarshal(raw, &text) != nil {
			text = string(raw)
		}
		delete(fields, key)
		return text
	}
	level := strings.ToLower(cmp.Or(take("level"), take("severity")))
	line := &kube.Log{Message: cmp.Or(take("msg"), take("message")), IsError: slices.Contains([]string{"error", "fatal", "panic", "dpanic"}, level)}
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if key != "ts" && key != "time" {
			line.Fields = append(line.Fields, key, take(key))
		}
	}
	return line
}

var (
	panicValue = regexp.MustCompile(`panic"?[:=] ?"((?:[^"\\]|\\.)*)"|Observed a panic(?: in reconciler)?: (.*)`)
	crash      = regexp.MustCompile(`(?m)^(?:panic|fatal error): (.*)\n(?s:.*?)^goroutine \d+.*\n(?:.+\n)*`)
)

func (r *Replica) reportRecovered(line *kube.Log) {
	state := &kube.ProcessState{Process: r.Name(), Phase: kube.ProcessPanicked}
	state.Stack = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(line.Message)
	if m := panicValue.FindStringSubmatch(line.Message); m != nil {
		state.Detail = cmp.Or(m[1], m[2])
	}
	for pair := range slices.Chunk(line.Fields, 2) {
		switch {
		case pair[0] == "panic":
			state.Detail = pair[1]
		case pair[0] == "stacktrace" && !strings.Contains(state.Stack, "\npanic("):
			state.Stack = pair[1]
		}
	}
	r.output.panicked = r.pods.host.Clock.Now()
	r.pods.host.Emit(state)
}

// Recovered reports a panic that the process has caught, and that its log may not show. Call Output first.
func (r *Replica) Recovered(value, stack string) {
	if !r.output.panicked.Equal(r.pods.host.Clock.Now()) {
		r.emitForOperator(&kube.ProcessState{Process: r.Name(), Phase: kube.ProcessPanicked, Detail: value, Stack: stack})
	}
}

// reportCrash reports a panic or a fatal error that ended the process, and returns whether there was one.
func (r *Replica) reportCrash() bool {
	m := crash.FindSubmatch(r.output.tail)
	if m != nil {
		// The runtime leaves out the frame of the panic itself. Code that reads
		// the stack looks for the panic's site after that frame.
		head, frames, _ := strings.Cut(string(m[0]), "]:\n")
		r.pods.host.Emit(&kube.ProcessState{Process: r.Name(), Phase: kube.ProcessPanicked, Detail: string(m[1]), Stack: head + "]:\npanic(...)\n" + frames})
	}
	return m != nil
}

func (o *output) lastLines(n int) string {
	entries := entriesOf(string(o.tail[max(len(o.tail)-entryLimit, 0):]))
	var lines []string
	for _, entry := range entries[max(len(entries)-n, 0):] {
		first, _, _ := strings.Cut(entry, "\n")
		lines = append(lines, strings.ToValidUTF8(first, "\uFFFD"))
	}
	return strings.Join(lines, "\n")
}

func (o *output) logTail() string {
	if len(o.tail) == 0 {
		return ""
	}
	last := o.lastLines(5)
	// Package flag says what is wrong first, and then prints pages of usage.
	if first, _, _ := bytes.Cut(o.tail, []byte("\n")); bytes.Contains(o.tail, []byte("\nUsage")) && len(first) < entryLimit && !strings.Contains(last, string(first)) {
		return ". Its first line: " + strings.ToValidUTF8(string(first), "\uFFFD")
	}
	return ". Its last lines:\n" + last
}

func (r *Replica) terminationMessage(status int) string {
	const limit = 2048
	message := r.readFile(r.Container.TerminationMessagePath)
	if message == "" && status != 0 && r.Container.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = r.output.lastLines(80)
	}
	return strings.ToValidUTF8(message[max(len(message)-limit, 0):], "")
}
