package catalog

import (
	"strings"
	"testing"
)

func TestAnotherDomainChangesOnlyTheDomain(t *testing.T) {
	other, err := New("example.com")
	if err != nil {
		t.Fatal(err)
	}
	seen := map[string]bool{}
	for i, key := range Default().Keys() {
		if got, want := other.Keys()[i].Name, strings.Replace(key.Name, "syself.com", "example.com", 1); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if seen[key.Name] || key.On == "" || key.ReadBy == "" || key.Detail == "" || len(key.SetBy) == 0 || len(key.Kinds) == 0 {
			t.Errorf("this entry is repeated or incomplete: %+v", key)
		}
		seen[key.Name] = true
	}
}

func TestBadDomains(t *testing.T) {
	for _, domain := range []string{"", "Example.com", "a/b", "a b", "-a.com", "k8s.io", "x.kubernetes.io", strings.Repeat("a.", 124) + "com"} {
		if _, err := New(domain); err == nil {
			t.Errorf("%q was accepted", domain)
		}
	}
}

func TestKubeletMaySet(t *testing.T) {
	keys := Default()
	for _, key := range keys.Keys() {
		if got, want := keys.KubeletMaySet(key.Name), key.Name != keys.ControlPlane.Name; got != want {
			t.Errorf("KubeletMaySet(%s) = %t", key.Name, got)
		}
	}
}
