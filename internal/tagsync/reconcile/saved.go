package reconcile

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

const (
	savedKind    = "TagPlan"
	savedVersion = 2
	writeBuffer  = 64 << 10
)

// saved is a plan's file. The checksum catches edits and damage, by which a plan
// could escape the checks that its rules went through; it is no signature.
type saved struct {
	Kind     string `json:"kind"`
	Version  int    `json:"version"`
	Checksum string `json:"checksum"`
	Plan     *Plan  `json:"plan"`
}

// Save writes the plan as a file for ReadPlan.
func (p *Plan) Save(w io.Writer) error {
	sum, err := p.checksum()
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, writeBuffer)
	fmt.Fprintf(out, `{"kind": %q, "version": %d, "checksum": %q, "plan": `, savedKind, savedVersion, sum)
	if err := p.WriteJSON(out); err != nil {
		return err
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// WriteJSON writes the plan as encoding/json would, but a step a line and a step
// at a time: the whole of a big plan's text would take more memory than the plan.
func (p *Plan) WriteJSON(w io.Writer) error {
	rest, err := json.MarshalIndent(struct {
		*Plan
		Steps []Step `json:"steps,omitempty"` // hides the plan's
	}{Plan: p}, "", "  ")
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, writeBuffer)
	separator := ""
	fmt.Fprintf(out, "%s,\n  \"steps\": [", bytes.TrimSuffix(rest, []byte("\n}")))
	for _, step := range p.Steps {
		text, err := json.Marshal(step)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n    %s", separator, text)
		separator = ","
	}
	fmt.Fprint(out, "]\n}\n")
	return out.Flush()
}

// checksum covers what an apply acts on, however the file is laid out.
func (p *Plan) checksum() (string, error) {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %d\n", p.Owner, p.Undoes)
	encoder := json.NewEncoder(hash)
	for _, steps := range [][]Step{p.Steps, p.Upkeep} {
		for _, step := range steps {
			if err := encoder.Encode(step); err != nil {
				return "", err
			}
		}
		_, _ = io.WriteString(hash, "\n") // a hash never fails
	}
	for _, cloud := range p.Clouds { // version 1 has none
		if err := encoder.Encode(cloud); err != nil {
			return "", err
		}
	}
	return hex.EncodeToString(hash.Sum(nil)), nil
}

// IsSavedPlan reports whether text, in UTF-8, is a saved plan or the start of one.
func IsSavedPlan(text []byte) bool {
	decoder := json.NewDecoder(bytes.NewReader(text))
	if start, err := decoder.Token(); err != nil || start != json.Delim('{') {
		return false
	}
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return false
		}
		if key == "kind" {
			return string(value) == `"`+savedKind+`"`
		}
	}
	return false
}

// ReadPlan reads what Save wrote.
func ReadPlan(text []byte) (*Plan, error) {
	var file saved
	err := json.Unmarshal(text, &file)
	switch {
	case file.Version > savedVersion:
		return nil, fmt.Errorf("the plan was saved by a newer tagplane (version %d; this one reads %d)", file.Version, savedVersion)
	case err != nil:
		return nil, fmt.Errorf("the saved plan is damaged (%w); plan again", err)
	case file.Kind != savedKind || file.Version < 1 || file.Plan == nil:
		return nil, errors.New("this is not a saved plan")
	}
	if sum, err := file.Plan.checksum(); err != nil || sum != file.Checksum {
		return nil, errors.New("the plan was changed after it was saved; change the rules instead, and plan again")
	}
	return file.Plan, nil
}
