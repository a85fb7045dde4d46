package servecmd

import (
	"bufio"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client"
)

func serve(ctx context.Context, stdout, stderr io.Writer, stdin string, args ...string) int {
	c := &console.Console{Stdin: strings.NewReader(stdin), Stdout: stdout, Stderr: stderr, Getenv: func(string) string { return "" }, Now: time.Now}
	return c.Execute(ctx, Command(c, nil), append([]string{"--listen", "127.0.0.1:0"}, args...))
}

func TestTheFirstTokenWorksOverTLS(t *testing.T) {
	lender := httptest.NewTLSServer(nil)
	lender.Close()
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	pair, roots := filepath.Join(t.TempDir(), "tls.pem"), x509.NewCertPool()
	roots.AddCert(lender.Certificate())
	text := append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
	if err := os.WriteFile(pair, text, 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, stdout := io.Pipe()
	exit, data := make(chan int, 1), t.TempDir()
	go func() {
		defer stdout.Close()
		exit <- serve(ctx, stdout, io.Discard, "", "--data", data, "--tls-cert", pair, "--tls-key", pair)
	}()
	config := client.Config{TLS: &tls.Config{RootCAs: roots}}
	for lines := bufio.NewScanner(printed); config.Token == "" && lines.Scan(); {
		_, value, _ := strings.Cut(lines.Text(), "=")
		if strings.HasPrefix(value, "https://") {
			config.Server = value
		} else {
			config.Token = value
		}
	}
	c, err := client.New(config)
	if err != nil {
		t.Fatal(err)
	}
	if who, err := c.Caller(ctx); err != nil || !who.IsAdmin() {
		t.Errorf("the token is for %v, %v", who, err)
	}
	stop()
	if code := <-exit; code != 0 {
		t.Errorf("the exit code is %d", code)
	}
}

func TestBadFlagsStartNothing(t *testing.T) {
	for args, want := range map[string]string{
		"--database postgres://127.0.0.1:1/db": "TAGPLANE_SECRET_KEY",
		"--public-url https://a.example/path":  "without a path",
		"--secrets -":                          ":1:6:",
		"--oidc-issuer http://127.0.0.1:1 --oidc-client-id a --oidc-group a=member": "needs a project",
	} {
		var stderr strings.Builder
		code := serve(t.Context(), io.Discard, &stderr, "web: s3cret", strings.Fields(args)...)
		if code != 2 || !strings.Contains(stderr.String(), want) || strings.Contains(stderr.String(), "s3cret") {
			t.Errorf("%s: exit code %d: %s", args, code, &stderr)
		}
	}
}
