package edit_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template/edit"
)

// marked returns a file without its marks, and the places where they stood.
func marked(text string) (file source.File, places []diag.Pos) {
	for {
		before, after, found := strings.Cut(text, "→")
		if !found {
			return source.File{Name: "t.yaml", Text: []byte(text)}, places
		}
		line := before[strings.LastIndexByte(before, '\n')+1:]
		places = append(places, diag.Pos{File: "t.yaml", Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1})
		text = before + after
	}
}

var drops = map[string]struct{ text, want string }{
	"a block entry":      {"constraints:\n  - tag: →a # why\n  # next\n  - tag: b\n", "constraints:\n  # next\n  - tag: b\n"},
	"the only entry":     {"constraints:\n- tag: →a\nflavor: small", "constraints:\nflavor: small"},
	"two at once":        {"constraints:\n  - →a\n  - b\n  - →c", "constraints:\n  - b\n"},
	"several lines":      {"constraints:\n  - →anyOf:\n      - a\n\n      - b\n  - c\n", "constraints:\n  - c\n"},
	"Windows' endings":   {"constraints:\r\n  - tag: →a\r\n  - tag: b\r\n", "constraints:\r\n  - tag: b\r\n"},
	"first in brackets":  {"constraints: [{tag: →'a,]'}, b]", "constraints: [b]"},
	"last in brackets":   {"é: {constraints: [é, {tag: →a}], x: 1}", "é: {constraints: [é], x: 1}"},
	"JSON":               {"{\"constraints\": [\n  {\"tag\": →\"a\\\"\"}\n]}", "{\"constraints\": [\n]}"},
	"not a constraint":   {"networks:\n  - name: →a\n", ""},
	"a whole expression": {"constraints: →${input.tags}\n", ""},
	"an anchor in use":   {"constraints:\n  - →&a {tag: a}\n  - b\nother: *a\n", ""},
	"not YAML":           {"constraints: [→a", ""},
}

func TestDrop(t *testing.T) {
	for name, c := range drops {
		file, places := marked(c.text)
		if got, ok := edit.Drop(file, places...); string(got.Text) != c.want || ok != (c.want != "") {
			t.Errorf("%s: got %q, %v; want %q", name, got.Text, ok, c.want)
		}
	}
}

func TestRespell(t *testing.T) {
	const vm = "resources: {vm: {properties: {tags: [env:prd, prd], constraints: "
	for _, c := range []struct{ text, from, to, want string }{
		{"# env:prd\n" + vm + "['env:prd:hard', env:prd2, env:prd]}}} # env:prd", "env:prd", "env:prod",
			"# env:prd\n" + vm + "['env:prod:hard', env:prd2, env:prod]}}} # env:prd"},
		{vm + `['${input.prd ? "prd" : "!prd"}']}}}`, "prd", "prod", vm + `['${input.prd ? "prod" : "!prod"}']}}}`},
		{"variables: {v: '${input.e}'}\ninputs: {e: {title: prd, default: prd, enum: [dev, prd]}, other: {default: prd}}\n" +
			`outputs: {big: '${input.e == "prd"}'}` + "\n" + vm + "['env:${variable.v}']}}}", "prd", "prod",
			"variables: {v: '${input.e}'}\ninputs: {e: {title: prd, default: prod, enum: [dev, prod]}, other: {default: prd}}\n" +
				`outputs: {big: '${input.e == "prod"}'}` + "\n" + vm + "['env:${variable.v}']}}}"},
		{"x: &a [pic]\n" + vm + "*a}}}", "pic", "pci", "x: &a [pci]\n" + vm + "*a}}}"},
		{vm + "[env:prd]}}}", "env:prd", "env:a, b", ""},
	} {
		file, _ := marked(c.text)
		root, _ := file.Document("a template")
		replacements, _ := edit.Find(root, edit.Slip{From: c.from, To: c.to, Property: "constraints"})
		if got, ok := edit.Apply(file, replacements); ok != (c.want != "") || ok && string(got.Text) != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got.Text, ok, c.want)
		}
	}
}

func FuzzDrop(f *testing.F) {
	for _, c := range drops {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		file, places := marked(text)
		if got, ok := edit.Drop(file, places...); ok {
			if root, problems := got.Document("a template"); root == nil || len(got.Text) >= len(file.Text) {
				t.Errorf("dropping from %q gave %q: %v", file.Text, got.Text, problems)
			}
		}
		for _, place := range places {
			if got, ok := edit.Apply(file, []edit.Replacement{{At: place, From: "a", To: "zz"}}); ok && len(got.Text) <= len(file.Text) {
				t.Errorf("respelling %q gave %q", file.Text, got.Text)
			}
		}
	})
}
