package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const asYAML = `current-context: c
contexts: [{name: c, context: {cluster: c, user: u, namespace: prod}}]
clusters: [{name: c, cluster: {server: "https://127.0.0.1:1"}}]
users:
- {name: u, user: {token: hunter2}}
`

const asJSON = `{
  "current-context": "c",
  "contexts": [{"name": "c", "context": {"cluster": "c", "user": "u", "namespace": "prod"}}],
  "clusters": [{"name": "c", "cluster": {"server": "https://127.0.0.1:1"}}],
  "users": [{"name": "u", "user": {"token": "hunter2"}}]
}`

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestKubeconfigsAsWindowsSavesThem(t *testing.T) {
	for _, clean := range []string{asYAML, asJSON} {
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		for _, text := range []string{clean, "\uFEFF" + crlf, utf16} {
			config, namespace, err := FindCluster(save(t, text), "")
			if err != nil || config.Host != "https://127.0.0.1:1" || config.BearerToken != "hunter2" || namespace != "prod" {
				t.Errorf("%q: got %v in %q, %v", text, config, namespace, err)
			}
		}
	}
}

func TestABadKubeconfigIsNotQuoted(t *testing.T) {
	with := func(old, text string) string { return strings.Replace(asYAML, old, text, 1) }
	for text, want := range map[string]string{
		asYAML + "- {name: u, user: {token: hunter2}}":                        `config:6:3: users has the name "u" already on line 5`,
		with("hunter2", "*hunter2"):                                           "this is not valid YAML",
		with("hunter2", "!!int hunter2"):                                      "config:",
		with("token: hunter2", "[hunter2]: x"):                                "config:5:",
		with("token: hunter2", "client-key-data: hunter2!"):                   "config: this is not a kubeconfig",
		with("server:", `proxy-url: "ftp://me:hunter2@127.0.0.1:1", server:`): `"ftp://127.0.0.1:1"`,
		with("https://", "https://me:hunter2@["):                              "host must be a URL",
	} {
		path := save(t, text)
		_, named := Connect(path, "")
		t.Setenv("KUBECONFIG", path+".absent"+string(filepath.ListSeparator)+path)
		_, found := Connect("", "")
		for _, err := range []error{named, found} {
			if got := fmt.Sprint(err); strings.Contains(got, "hunter2") || !strings.Contains(got, want) {
				t.Errorf("%s\ngot %q, want %q", text, got, want)
			}
		}
	}
}

func FuzzParseKubeconfig(f *testing.F) {
	before, after, _ := strings.Cut(asYAML, "{token: hunter2}")
	f.Add(before, after+"- {name: u}")
	f.Fuzz(func(t *testing.T, before, after string) {
		config, err := ParseKubeconfig("config", []byte(before+"{token: hunter2}"+after))
		if (config == nil) == (err == nil) || strings.Contains(fmt.Sprint(err), "token: hunter2") {
			t.Errorf("got %v, %v", config, err)
		}
		if err != nil && !strings.HasPrefix(err.Error(), "config:") {
			t.Errorf("no place in %q", err)
		}
	})
}
