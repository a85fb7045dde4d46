package remote

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/pem"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func call(t *testing.T, integration inventory.Integration) (hook.Outcome, error) {
	t.Helper()
	integration.Name = "cmdb"
	runner := hook.Runner{Options: hook.Options{Remote: Client{
		Env: provider.Env{Getenv: func(name string) string { return map[string]string{"KEY": "sesame\n"}[name] }},
		Now: func() time.Time { return time.Unix(1_800_000_000, 0) },
	}}}
	return runner.Run(t.Context(),
		engine.Subscription{Hook: inventory.Hook{Meta: inventory.Meta{Name: "ask"}, Topic: inventory.ProvisionPost}, Remote: &integration},
		hook.Payload{Tags: []tag.Tag{{Key: "old", Value: "1"}}, ResourceNames: []string{"vm"}, ProjectName: "p"})
}

func TestSignedPost(t *testing.T) {
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		data, _ := io.ReadAll(r.Body)
		const want = `{"hook":"ask","topic":"compute.provision.post","tags":{"old":"1"},"customProperties":{},` +
			`"resourceNames":["vm"],"projectName":"p","deploymentName":"","componentId":"",` +
			`"__metadata":{"eventTopicId":"compute.provision.post"}}`
		mac := hmac.New(sha256.New, []byte("sesame"))
		mac.Write([]byte("1800000000." + want))
		if string(data) != want || r.Header.Get("Tagplane-Timestamp") != "1800000000" ||
			r.Header.Get("Tagplane-Signature") != "sha256="+hex.EncodeToString(mac.Sum(nil)) {
			t.Errorf("got %s with %v", data, r.Header)
		}
		_, _ = io.WriteString(w, `{"tags": {"z": 1.10, "old": null, "a": "b"}}`)
	}))
	defer server.Close()
	caFile := filepath.Join(t.TempDir(), "ca.pem")
	if err := os.WriteFile(caFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	outcome, err := call(t, inventory.Integration{URL: server.URL, SecretEnv: "KEY", CAFile: caFile})
	want := []hook.Edit{{Key: "z", Value: "1.10"}, {Key: "old", Delete: true}, {Key: "a", Value: "b"}}
	if diff := cmp.Diff(want, outcome.Edits); diff != "" || err != nil {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestBadAnswers(t *testing.T) {
	for _, c := range []struct {
		status      int
		body, want  string
		unavailable bool
	}{
		{503, "", "answered 503", true},
		{403, "", "answered 403", false},
		{307, "", "answered 307", false},
		{200, "<html>", "is not JSON like", false},
		{200, `{"tags": ["a"]}`, "tags is a list", false},
		{200, `{"tags": {"k": {}}}`, `the value of "k" in tags must be text`, false},
		{200, `{"addresses": [["10.0.0.1"]]}`, "it set addresses", false},
		{200, `{"resourceNames": ["late"]}`, "has its name already", false},
		{200, `{"tags": {"tagplane.id": "x"}}`, `cannot set the tag "tagplane.id"`, false},
		{200, strings.Repeat(" ", 2<<20), "is over 1 MiB", false},
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		}))
		_, err := call(t, inventory.Integration{URL: server.URL, SecretEnv: "KEY"})
		server.Close()
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, hook.ErrUnavailable) != c.unavailable {
			t.Errorf("%d %.20q: got %v, want %s", c.status, c.body, err, c.want)
		}
	}
}

func TestNothingIsSentUnsigned(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") }))
	defer server.Close()
	if _, err := call(t, inventory.Integration{URL: server.URL, SecretEnv: "UNSET"}); err == nil || !strings.Contains(err.Error(), "UNSET") {
		t.Errorf("got %v", err)
	}
}

func TestABrokenConnectionHidesTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	_, err := call(t, inventory.Integration{URL: server.URL + "/?code=hush", SecretEnv: "KEY"})
	if !errors.Is(err, hook.ErrUnavailable) || strings.Contains(err.Error(), "hush") {
		t.Errorf("got %v", err)
	}
}
