package service

import (
	"context"
	"errors"
	"regexp"
	"slices"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/server/service/records"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/sqldb"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// sealTemplate returns a template as it is stored: if a secret is written in it,
// its text is redacted, and the whole is kept encrypted.
func (s *Service) sealTemplate(t records.Template) records.Template {
	t.Sealed = []byte{}
	if redacted := redact(t.Text); redacted != t.Text {
		t.Sealed = s.config.Engine.Key.Seal([]byte(t.Text), "template "+t.Path)
		t.Text = redacted
	}
	return t
}

// redact also hides the defaults that only a parsed template knows for secrets,
// such as that of an input which is some machine's password.
func redact(text string) string {
	redacted, _ := secret.RedactYAML(text)
	parsed, err := template.Parse(source.File{Text: []byte(text)})
	if err != nil {
		return redacted
	}
	var hide func(expr.Value)
	hide = func(v expr.Value) {
		if v.Kind() == expr.KindText && v.Marks().Secret && v.Reveal() != "" {
			word := regexp.MustCompile(`(^|[\s'"\[{,])` + regexp.QuoteMeta(v.Reveal()) + `($|[\s'"\]},])`)
			redacted = word.ReplaceAllString(redacted, "${1}"+secret.Redacted+"${2}")
		}
		for i := range v.Items() {
			hide(v.Item(i))
		}
	}
	for inputs := slices.Clone(parsed.Inputs(nil)); len(inputs) > 0; inputs = append(inputs[1:], inputs[0].Properties...) {
		hide(inputs[0].Default)
	}
	return redacted
}

// wholeText returns a stored template's text with its secrets. If the key that
// encrypted them was lost, it returns the redacted text and false.
func (s *Service) wholeText(t records.Template) (string, bool) {
	if len(t.Sealed) == 0 {
		return t.Text, true
	}
	text, err := s.config.Engine.Key.Open(t.Sealed, "template "+t.Path)
	if err != nil {
		return t.Text, false
	}
	return string(text), true
}

// sealTemplates does it for those that an earlier release stored.
func (s *Service) sealTemplates(ctx context.Context) error {
	unsealed, err := s.read.UnsealedTemplates(ctx)
	if err != nil {
		return err
	}
	for _, t := range unsealed {
		err := s.write(ctx, func(w records.Writer) error { return w.SealTemplate(ctx, s.sealTemplate(t)) })
		if err != nil && !errors.Is(err, sqldb.ErrNotFound) { // another replica was quicker
			return err
		}
	}
	return nil
}
