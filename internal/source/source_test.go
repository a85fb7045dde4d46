package source_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

func parse(text string) (*source.Node, diag.List) {
	file, err := source.Decode("f", []byte(text))
	if err != nil {
		return nil, diag.From(err)
	}
	return file.Document("a sample")
}

func TestEncodingsReadAlike(t *testing.T) {
	const clean = "name: Köln\n\nlist:\n  - 1.10\n"
	saved := map[string]string{"BOM": "\uFEFF" + clean, "no last ending": strings.TrimSpace(clean)}
	saved["joined files"] = "\uFEFF" + strings.Replace(clean, "list", "\uFEFFlist", 1)
	for _, ending := range []string{"\r\n", "\r"} {
		text := strings.ReplaceAll(clean, "\n", ending)
		saved[fmt.Sprintf("%q", ending)] = text
		for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
			saved[fmt.Sprintf("UTF-16 %v %q", order, ending)], _ = unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		}
	}
	for name, text := range saved {
		if n, problems := parse(text); string(n.JSON()) != `{"name":"Köln","list":[1.10]}` {
			t.Errorf("%s: got %s, %v", name, n.JSON(), problems)
		}
		if file, _ := source.Decode("f", []byte(text)); file.Line(3) != "list:" {
			t.Errorf("%s: line 3 is %q", name, file.Line(3))
		}
		if got := streamed(text); got != clean {
			t.Errorf("%s: streamed as %q", name, got)
		}
	}
}

// streamed returns text as Lines reads it when it arrives a byte at a time.
func streamed(text string) string {
	var out strings.Builder
	for lines := source.Lines(iotest.OneByteReader(strings.NewReader(text)), len(text)*2+16); lines.Scan(); {
		out.WriteString(lines.Text() + "\n")
	}
	return out.String()
}

func TestTabsReadLikeSpaces(t *testing.T) {
	for text, want := range map[string]string{
		"a:\n\tb:\n\t\t- c\n  # note\n":              `{"a":{"b":["c"]}}`,
		"a:\n\t- b: 1\n\t  c: 2":                     `{"a":[{"b":1,"c":2}]}`,
		"a:\n\t- b: |\n\t\t\tx\n\t\t\t\ty\n\t\tc: 2": `{"a":[{"b":"x\n  y\n","c":2}]}`,
	} {
		n, problems := parse(text)
		if string(n.JSON()) != want || !strings.HasPrefix(problems.Error(), "f:2:1: the file is indented with tabs") {
			t.Fatalf("%q: got %s, %v", text, n.JSON(), problems)
		}
		if pos := n.Get("a").Pos.String(); pos != "f:2:2" {
			t.Errorf("%q: a's value is at %s", text, pos)
		}
	}
}

func TestValues(t *testing.T) {
	for text, want := range map[string]string{
		"[no, 007, 2020-01-01, ~, True, '1']":                   `["no","007","2020-01-01",null,true,"1"]`,
		"- tag: !env:prod\n- !pci\n- !!a":                       `[{"tag":"!env:prod"},"!pci","!!a"]`,
		"a: &a {x: 1, y: 1}\nb: {<<: [*a, {x: 9, z: 9}], y: 2}": `{"a":{"x":1,"y":1},"b":{"x":1,"z":9,"y":2}}`,
		"{\n\t\"a\": \"\\ud83d\\ude00\\/\"\n}":                  `{"a":"😀/"}`,
		"---\na: 1\n---\n# end\n":                               `{"a":1}`,
		"# note\r\n%YAML 1.2\r\n---\r\na: '%YAML 1.2'":          `{"a":"%YAML 1.2"}`,
		"'\u00a0a': 1":                      "{\"\u00a0a\":1}",
		"a: Note:\u00a0x\nb: ['c:\u00a0d']": "{\"a\":\"Note:\u00a0x\",\"b\":[\"c:\u00a0d\"]}",
		`{"a": [1,], }`:                     `{"a":[1]}`,
	} {
		if n, problems := parse(text); string(n.JSON()) != want {
			t.Errorf("%q: got %s, want %s (%v)", text, n.JSON(), want, problems)
		}
	}
}

func TestProblems(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d,", i), 10))
	}
	nested := func(depth int, inner string) string {
		return strings.Repeat("[", depth) + inner + strings.Repeat("]", depth)
	}
	for _, test := range []struct{ text, want string }{
		{"# nothing\n", "f:1:1: the file is empty"},
		{"a: 1\n---\nb: 2", "f:3:1: a second document"},
		{"{\"a\": 1}\n[2]{}", "f:2:1: a second document"},
		{"a: 1\nb: K\xf6ln", "f:2:5: this is not UTF-8"},
		{"a: 1\nb: 2\na: 3", `f:3:1: the key "a" is already on line 1`},
		{`{"é": 1, "é": 2}`, `f:1:10: the key "é" is already on line 1`},
		{"- tag: env: prod", "f:1:11: YAML reads \": \" inside this value as the start of a map; quote it, or remove the space"},
		{"- tag: !env: prod", "f:1:8: YAML reads !env: as a type and would drop it"},
		{"- tag: !pci", "f:1:8: YAML reads an unquoted !pci"},
		{"- {tag: !köln, a: b}", "put it in quotes"},
		{"a:\n  b:\n\tc: 1", "f:3:1: YAML does not allow a tab"},
		{"a:\n\t- b:\n\t\tc: 1", "f:2:1: YAML does not allow a tab"}, // beside b, or inside it?
		{"a\x00:\x00", "f:1:2: this is not UTF-8 text, nor UTF-16 with a byte-order mark"},
		{"- &a " + strings.Repeat("x", 1<<20) + strings.Repeat("\n- *a", 65), "f:66:3: aliases add more than the limit of 64 MiB"},
		{"a: 'x\nb: 1", "f:1:4: the quote that opens here is never closed"},
		{"```yaml\na: 1\n```", "f:1:1: this is a Markdown code fence"},
		{"- a:\u00a01\n  b: 2", "no-break space"},
		{"a:\u00a01", "f:1:1: a no-break space follows"},
		{"- tag:\u00a0env:prod:soft", "f:1:3: a no-break space follows"},
		{"a:\n  b:\u00a01", "f:2:3: a no-break space follows"},
		{"{a:\u00a01}", "f:1:2: a no-break space follows"},
		{"a:\n\u00a0\u00a0b: 1", "f:2:1: this key starts with a no-break space"},
		{"a:\n  b:\n  \u3000c: 1", "f:3:3: this key starts with a no-break space"},
		{"a: {\u200bb: 1}", "f:1:5: this key starts with a no-break space"},
		{"// note\n{\n \"a\": 1\n}", "a // comment"},
		{"a: [${x}]", "must be in quotes"},
		{"a: &a [*a]", "inside its own anchor"},
		{bomb, "limit of 1,000,000 nodes"},
		{nested(101, ""), "limit of 100 levels"},
		{nested(101, "x"), "limit of 100 levels"},
		{nested(100_000, ""), "limit of 100 levels"},
		{"- &a " + nested(60, "x") + "\n- " + nested(60, "*a"), "limit of 100 levels"},
	} {
		if _, problems := parse(test.text); !strings.Contains(problems.Error(), test.want) {
			t.Errorf("%.40q: got %q, want %q", test.text, problems, test.want)
		}
	}
	if _, problems := parse(nested(100, "x")); len(problems) > 0 {
		t.Errorf("at the limit: %v", problems)
	}
}

func TestProblemsRepeatNoPassword(t *testing.T) {
	for _, value := range []string{"!hunter2", "!hunter2 x", "*hunter2", "!hunter2 [a]", "hunter2: x", "'hunter2"} {
		if _, problems := parse("password: " + value); len(problems) == 0 || strings.Contains(problems.Error(), "hunter2") {
			t.Errorf("%s: got %q", value, problems)
		}
	}
}

func TestAnEndlessInputIsRefused(t *testing.T) {
	_, err := source.Read("-", endless{}, source.Limit{Kind: "a sample", MiB: 1})
	if want := "<stdin>: the file is over the limit of 1 MiB for a sample"; fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

// FuzzDocuments holds our JSON reader to encoding/json, and asks of YAML only
// that every problem has a place.
func FuzzDocuments(f *testing.F) {
	for _, seed := range []string{`{"a":[1,-2.5e3,true,null,{"b":"\u00e9\"\\"}],"":{}}`, "a: &x [1]\nb: *x\n<<: {c: !d }", "? [a]\n: b", "a: \x01", "a:\n\t- b: c\r\t\td: |\r\n\t\t\te"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := source.Decode("f", data)
		if err != nil {
			return
		}
		documents, problems := file.Documents()
		for _, p := range problems {
			if p.Line == 0 {
				t.Errorf("no place: %v", p)
			}
		}
		if !file.IsJSON() || len(problems) > 0 {
			return
		}
		decode := func(data []byte) (value any) {
			decoder := json.NewDecoder(bytes.NewReader(data))
			if decoder.UseNumber(); decoder.Decode(&value) != nil {
				t.Fatalf("%s is not JSON", data)
			}
			return value
		}
		if got := documents[0].JSON(); !reflect.DeepEqual(decode(file.Text), decode(got)) {
			t.Errorf("%s was read as %s", file.Text, got)
		}
	})
}

// FuzzParse holds the reader's idea of well-formed to encoding/json's.
func FuzzParse(f *testing.F) {
	const sample = ` {"a\u00E9\n": [0, -1.5e+3, true, null, {}, [ ]], "b" : "\\"} `
	for i := range len(sample) {
		for _, rest := range []string{"", sample[i+1:], "," + sample[i:], "}" + sample[i:], "[" + sample[i:]} {
			f.Add([]byte(sample[:i] + rest))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if root, _ := new(source.JSONReader).Parse(source.File{Text: text}); (root != nil) != json.Valid(text) {
			t.Errorf("%q was read as %s", text, root.JSON())
		}
	})
}

// FuzzLines holds a stream to the whole file.
func FuzzLines(f *testing.F) {
	f.Add("a\r\n\r\nb\rc\n\n\rd")
	f.Add("\xff\xfea\x00\r\x00\n\x00")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := source.Decode("f", []byte(text))
		if err != nil {
			return
		}
		var want strings.Builder
		for line := range strings.Lines(string(file.Text)) {
			want.WriteString(strings.TrimPrefix(strings.TrimRight(line, "\r\n"), "\uFEFF") + "\n")
		}
		if got := streamed(text); got != want.String() {
			t.Errorf("%q streams as %q, want %q", text, got, &want)
		}
	})
}
