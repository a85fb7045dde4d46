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
	for _, c := range []struct{ text, to, want string }{
		{"# env:prd\nconstraints:\n  - tag: →'env:prd:hard' # env:prd\n", "env:prod", "# env:prd\nconstraints:\n  - tag: 'env:prod:hard' # env:prd\n"},
		{"constraints: [→env:prd]", "env:prod", "constraints: [env:prod]"},
		{"constraints:\n  - tag: →env:${input.env} # env:prd\n", "env:prod", ""},
		{"constraints: [→env:prd]", "env:a, b", ""},
	} {
		file, places := marked(c.text)
		if got, ok := edit.Respell(file, places[0], "env:prd", c.to); ok != (c.want != "") || ok && string(got.Text) != c.want {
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
			if got, ok := edit.Respell(file, place, "a", "zz"); ok && len(got.Text) != len(file.Text)+1 {
				t.Errorf("respelling %q gave %q", file.Text, got.Text)
			}
		}
	})
}
