package words

import "testing"

func TestShell(t *testing.T) {
	for text, want := range map[string]string{"env=a:b": "env=a:b", "": "''", "a b": "'a b'", "it's $x": `'it'\''s $x'`} {
		if got := Shell(text); got != want {
			t.Errorf("Shell(%q) = %s, want %s", text, got, want)
		}
	}
}
