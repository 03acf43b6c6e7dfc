package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

const tableMark = "<!-- Written by make mutants. -->\n"

// state is a folder of what has been found out so far. Its name covers all that a
// finding depends on, so a change to core, an invariant or a scenario starts afresh.
type state string

func openState(o *options, binary string) (state, error) {
	content, err := os.ReadFile(binary)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(content)
	dir := filepath.Join(o.out, fmt.Sprintf("build-%x-seed-%d-runs-%d", sum[:8], o.seed, o.runs))
	return state(dir), os.MkdirAll(dir, 0o777)
}

// remember returns what is stored under a name, or else finds it out and stores it.
func remember[T any](s state, name string, find func() (T, error)) (T, error) {
	file := filepath.Join(string(s), name+".json")
	var stored T
	// A file that was cut short is not valid JSON.
	if content, err := os.ReadFile(file); err == nil && json.Unmarshal(content, &stored) == nil {
		return stored, nil
	}
	found, err := find()
	if err != nil {
		return found, err
	}
	content, err := json.Marshal(found)
	if err != nil {
		return found, err
	}
	return found, os.WriteFile(file, content, 0o666)
}

// writeTable does not replace a file of someone else's.
func writeTable(file, text string) error {
	if there, _ := os.ReadFile(file); len(there) > 0 && !bytes.HasPrefix(there, []byte(tableMark)) {
		return fmt.Errorf("%s was not written by this command: move it, or choose another --out", file)
	}
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return os.WriteFile(file, []byte(tableMark+text), 0o666)
}
