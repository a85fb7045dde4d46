package rewrite_test

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/rewrite"
)

// replace changes the last "old" in the value of k.
func replace(t *testing.T, text, with string) (string, error) {
	t.Helper()
	file, err := source.Decode("f", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	documents, _ := file.Documents()
	n := documents[0].Get("k").Entries()[0]
	at := strings.LastIndex(n.Text, "old")
	edited, _, err := rewrite.Apply([]byte(text), documents, []rewrite.Edit{{Scalar: rewrite.Scalar{Pos: n.Pos, Text: n.Text}, From: at, To: at + 3, With: with}})
	return string(edited), err
}

func TestNoOtherByteChanges(t *testing.T) {
	// The capitals mark what is to change.
	for _, marked := range []string{
		"# old\nk: OLD # old", "{é: old, k: 'old ''old'' OLD'}", `{"é":"old","k":"\"old\" OLD"}`, "k: &old OLD\nj: *old\n",
		"k: | # old\n  old\n  OLD\n", "k: >-\n  old\n  OLD", "a:\n\tb: old\nk:\n\t- OLD\n", "j: old\n\uFEFFk: OLD\n",
	} {
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			for _, encode := range []func(string) (string, error){
				unicode.UTF8.NewEncoder().String, unicode.UTF8BOM.NewEncoder().String,
				unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String, unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String,
			} {
				text := strings.ReplaceAll(marked, "\n", ending)
				before, _ := encode(strings.Replace(text, "OLD", "old", 1))
				want, _ := encode(strings.Replace(text, "OLD", "nëw", 1))
				if got, err := replace(t, before, "nëw"); got != want {
					t.Errorf("%q: got %q, %v", before, got, err)
				}
			}
		}
	}
}

func TestPlainTextGainsQuotesWhereItMust(t *testing.T) {
	for with, want := range map[string]string{"a, b": `k: ["a, b"]`, "null": `k: ["null"]`, "*x": `k: ["*x"]`, "1.10": "k: [1.10]"} {
		if got, err := replace(t, "k: [old]", with); got != want {
			t.Errorf("got %s, %v; want %s", got, err, want)
		}
	}
}

func TestAnEscapeIsNotGuessedAt(t *testing.T) {
	if got, err := replace(t, `{k: "\x6fld", j: old}`, "new"); !errors.Is(err, rewrite.ErrUnsafe) {
		t.Errorf("got %s, %v", got, err)
	}
}
