package source

import (
	"encoding/json"
	"testing"
)

func FuzzWellFormed(f *testing.F) {
	const sample = ` {"a\u00E9\n": [0, -1.5e+3, true, false, null, {}, [ ]], "b" : "\\"} `
	for i := range len(sample) {
		f.Add([]byte(sample[:i]))
		f.Add([]byte(sample[:i] + sample[i+1:]))
		for _, extra := range []string{",", "0", `"`, "\t", "e"} {
			f.Add([]byte(sample[:i] + extra + sample[i:]))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		if got := wellFormed(text); got != json.Valid(text) {
			t.Errorf("%q: got %v", text, got)
		}
	})
}
