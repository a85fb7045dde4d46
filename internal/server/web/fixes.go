package web

import (
	"fmt"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/source"
)

func staleFix() error {
	return apitypes.Conflict.Errorf("that fix no longer applies, since the template or the estate has changed; the present answer is below")
}

// offerFixes gives a button to each fix that is an edit to the text or the inputs.
func (s *simulator) offerFixes() {
	const maxButtons = 12 // each reads the template again
	offered := 0
	for _, trouble := range s.Placement.Troubles {
		for i := 0; i < len(trouble.Remedies) && offered < maxButtons; i++ {
			remedy := &trouble.Remedies[i]
			if _, _, ok := s.Placement.Apply(remedy.Message, s.file()); ok {
				remedy.Key = remedy.Message
			}
			offered++
		}
	}
	for i := range s.Placement.Lost[:min(len(s.Placement.Lost), maxButtons)] {
		lost := &s.Placement.Lost[i]
		if _, ok := s.corrected(lost.Problem); ok {
			lost.Key = slipKey(lost.Problem)
		}
	}
}

func (s *simulator) file() source.File {
	return source.File{Name: s.Placement.Template, Text: []byte(s.Text)}
}

func (s *simulator) tryFix(v *visit, message string) error {
	if s.Placement == nil {
		return staleFix()
	}
	file, inputs, ok := s.Placement.Apply(unixLines(message), s.file())
	if !ok {
		return staleFix()
	}
	for path, value := range inputs {
		v.form.Set(inputField+path, value)
	}
	s.Mended = &mended{unixLines(message), s.Text}
	s.setText(string(file.Text), v.form)
	return s.simulate(v)
}

func slipKey(p diag.Problem) string {
	return fmt.Sprintf("%d:%d %q %q", p.Line, p.Column, p.Slip.Written, p.Slip.Meant)
}

// corrected returns the text with a slip put right, if it is written on the line that its warning points at.
func (s *simulator) corrected(p diag.Problem) (text string, ok bool) {
	lines := strings.SplitAfter(s.Text, "\n")
	if p.Slip.Written == "" || p.File != s.Placement.Template || p.Line < 1 || p.Line > len(lines) {
		return "", false
	}
	line := []rune(lines[p.Line-1])
	at := min(max(p.Column-1, 0), len(line))
	before, after, found := strings.Cut(string(line[at:]), p.Slip.Written)
	lines[p.Line-1] = string(line[:at]) + before + p.Slip.Meant + after
	return strings.Join(lines, ""), found
}

func (s *simulator) mendSlip(v *visit, key string) error {
	if s.Placement == nil {
		return staleFix()
	}
	for _, lost := range s.Placement.Lost {
		if text, ok := s.corrected(lost.Problem); ok && lost.Key == key {
			s.Mended = &mended{fmt.Sprintf("%q is now %q on line %d", lost.Slip.Written, lost.Slip.Meant, lost.Line), s.Text}
			s.setText(text, v.form)
			return s.simulate(v)
		}
	}
	return staleFix()
}
