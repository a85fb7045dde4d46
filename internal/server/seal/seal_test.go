package seal

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func key(t *testing.T, letter string) *Key {
	t.Helper()
	k, err := NewKey(strings.Repeat(letter, 32) + "\r\n")
	if err != nil {
		t.Fatal(err)
	}
	return k
}

func TestOnlyTheKeyAndOwnerOpen(t *testing.T) {
	a, b := key(t, "a"), key(t, "b")
	sealed := a.Seal([]byte("hunter2"), "one")
	if plain, err := a.Open(sealed, "one"); err != nil || string(plain) != "hunter2" || bytes.Contains(sealed, plain) {
		t.Errorf("opened %q, %v, from %q", plain, err, sealed)
	}
	for name, open := range map[string]func() ([]byte, error){
		"another key":   func() ([]byte, error) { return b.Open(sealed, "one") },
		"another owner": func() ([]byte, error) { return a.Open(sealed, "two") },
		"cut short":     func() ([]byte, error) { return a.Open(sealed[:5], "one") },
		"nothing":       func() ([]byte, error) { return a.Open(nil, "one") },
		"a newer one":   func() ([]byte, error) { return a.Open(append([]byte{2}, sealed[1:]...), "one") },
	} {
		if _, err := open(); err == nil {
			t.Errorf("%s: opened", name)
		}
	}
	if a.Fingerprint(sealed) == b.Fingerprint(sealed) {
		t.Error("a fingerprint does not depend on the key")
	}
}

func TestAKeyFileIsMadeOnceAndNeverReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "secret.key")
	first, err := LoadKey(path)
	if err != nil {
		t.Fatal(err)
	}
	if second, err := LoadKey(path); err != nil || second.Fingerprint(nil) != first.Fingerprint(nil) {
		t.Errorf("the second key differs: %v", err)
	}
	text, _ := os.ReadFile(path)
	if err := os.WriteFile(path, []byte("\uFEFF"+string(text)), 0o600); err != nil {
		t.Fatal(err)
	}
	if saved, err := LoadKey(path); err != nil || saved.Fingerprint(nil) != first.Fingerprint(nil) {
		t.Errorf("a byte-order mark changes the key: %v", err)
	}
	if err := os.WriteFile(path, []byte("hunter2"), 0o600); err != nil {
		t.Fatal(err)
	}
	if _, err := LoadKey(path); err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("a short key: %v", err)
	}
}
