package web

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/expr"
)

// The prefixes of the fields that give inputs. A secret one is read only from a
// POST, and is never sent back.
const (
	inputField  = "input."
	secretField = "secret."
)

// field is the control for one input, or for one field of an object. Left empty,
// it gives nothing, and so the default applies. A number is typed as text, since
// a browser sends a mistyped number field as an empty one.
type field struct {
	ID, Name, Label, Help  string
	Value, Default, Fault  string
	Options                []option
	Secret, JSON, ReadOnly bool

	path  string
	input *template.Input
	// given is nil if the field is empty.
	given json.RawMessage
}

type fields []*field

func newFields(inputs []*template.Input, form url.Values) (all fields) {
	var add func(in *template.Input, path, label string, fallback expr.Value, secret bool)
	add = func(in *template.Input, path, label string, fallback expr.Value, secret bool) {
		if fallback.IsNull() {
			fallback = in.Default
		}
		if len(in.Properties) == 0 || len(in.Options) > 0 {
			f := &field{ID: "input-" + strconv.Itoa(len(all)), Label: label, Help: in.Description, Secret: secret || hasSecret(in), path: path, input: in}
			f.fill(fallback, form)
			all = append(all, f)
			return
		}
		for _, p := range in.Properties {
			add(p, path+"."+p.Name, label+": "+cmp.Or(p.Title, p.Name), fallback.Get(p.Name), secret || in.Encrypted)
		}
	}
	for _, in := range inputs {
		add(in, in.Name, cmp.Or(in.Title, in.Name), expr.Value{}, false)
	}
	return all
}

func hasSecret(in *template.Input) bool {
	return in != nil && (in.Encrypted || hasSecret(in.Items) || slices.ContainsFunc(in.Properties, hasSecret))
}

func (f *field) fill(fallback expr.Value, form url.Values) {
	if f.Secret {
		f.Name = secretField + f.path
		f.give(form.Get(f.Name))
		return
	}
	in := f.input
	f.Name = inputField + f.path
	f.ReadOnly = in.ReadOnly
	f.Value = form.Get(f.Name)
	if f.give(f.Value); !fallback.IsNull() {
		f.Default = spelling(fallback)
	}
	switch {
	case len(in.Options) > 0:
		f.offer(in.Options)
	case in.Type == template.Boolean:
		f.offer([]template.Option{{Value: expr.Bool(true), Title: "yes"}, {Value: expr.Bool(false), Title: "no"}})
	case in.Type == template.Array, in.Type == template.Object:
		f.JSON = true
		f.Help = strings.TrimSpace(f.Help + " Write it as JSON.")
	}
}

// give takes text, which evaluating reads as the input's type.
func (f *field) give(text string) {
	if text != "" {
		f.given = source.AppendJSONString(nil, strings.ToValidUTF8(text, "\uFFFD"))
	}
}

// spelling is a value as a field or an address holds it. It is never empty.
func spelling(value expr.Value) string { return cmp.Or(value.String(), `""`) }

// offer makes the field a select. The default's option gives nothing, so that
// editing the default in the template shows at once.
func (f *field) offer(choices []template.Option) {
	chosen := cmp.Or(f.Value, f.Default)
	for _, choice := range choices {
		text := spelling(choice.Value)
		o := option{text, cmp.Or(choice.Title, text), text == chosen}
		if text == f.Default {
			o.Value = ""
		}
		if text == f.Value {
			f.given, _ = choice.Value.MarshalJSON() // it cannot fail
		}
		f.Options = append(f.Options, o)
	}
	if !slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == "" }) {
		f.Options = slices.Insert(f.Options, 0, option{"", cmp.Or(f.Default, "Choose…"), f.Value == ""})
	}
	if !slices.ContainsFunc(f.Options, func(o option) bool { return o.Selected }) {
		f.Options = append(f.Options, option{f.Value, f.Value, true})
	}
}

// values returns what is given, as a request takes it.
func (all fields) values() json.RawMessage {
	given := map[string]json.RawMessage{}
	for _, f := range all {
		if f.given != nil {
			given[f.path] = f.given
		}
	}
	object, _ := json.Marshal(given) // each is JSON already
	return object
}

// shape is equal for forms that differ only in what is filled in.
func (all fields) shape() string {
	digest := sha256.New()
	for _, f := range all {
		fmt.Fprintln(digest, f.Name, f.Label, f.Help, f.Default, f.JSON, f.ReadOnly, f.input.Type, f.input.Options)
	}
	return fmt.Sprintf("%x", digest.Sum(nil)[:8])
}

// blame shows each problem with an input beside its field. It returns the
// problems without their advice for the command line.
func (all fields) blame(problems diag.List) diag.List {
	problems = slices.Clone(problems)
	for i, p := range problems {
		fault := "Not accepted: " + p.Message
		if p.Code == template.MissingInput {
			fault = "It needs a value"
			problems[i].Message = "the input " + p.Input + " needs a value"
		}
		if at := slices.IndexFunc(all, func(f *field) bool { return f.path == p.Input }); at >= 0 {
			all[at].Fault = fault
		}
	}
	return problems
}

// holdsSecret reports whether a template's text may have a password written in it.
func holdsSecret(n *source.Node) bool {
	if n == nil {
		return false
	}
	encrypted, _ := n.Get("encrypted").Bool()
	if (encrypted || secret.IsDeclared(n.Get("format").Scalar())) && !n.Get("default").IsNull() {
		return true
	}
	return slices.ContainsFunc(n.Items, holdsSecret) || slices.ContainsFunc(n.Fields, func(f source.Field) bool {
		literal := f.Value.Scalar() != "" && !strings.HasPrefix(f.Value.Scalar(), "${")
		return secret.IsName(f.Key) && (literal || !f.Value.Get("default").IsNull()) || holdsSecret(f.Value)
	})
}
