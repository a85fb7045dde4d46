package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/tagplane/tagplane/inventory"
)

// Env is what a provider takes from the process that it runs in.
type Env struct {
	// Getenv reads the variables that an account names. Nil finds none.
	Getenv func(string) string
	// Timeout bounds one attempt at one request; 0 means a minute.
	Timeout time.Duration
	// Rate, if not 0, replaces the cloud's own limit on requests a second.
	Rate float64
	// OnRequest, if not nil, is called for each request, to show progress.
	OnRequest func()
	// Sleep, if not nil, replaces the pauses between retries and polls.
	Sleep func(ctx context.Context, d time.Duration) error
}

// Pause waits for d, or until ctx ends.
func (e Env) Pause(ctx context.Context, d time.Duration) error {
	if e.Sleep != nil {
		return e.Sleep(ctx, d)
	}
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// RequestTimeout returns the time allowed for one attempt at one request.
func (e Env) RequestTimeout() time.Duration { return cmp.Or(e.Timeout, time.Minute) }

// Lookup returns the value of a variable, or "".
func (e Env) Lookup(variable string) string {
	if e.Getenv == nil || variable == "" {
		return ""
	}
	return e.Getenv(variable)
}

var variableName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[A-Z_][A-Z0-9_]*$`) })

// Secret returns the value of the variable that an account's field names, as in
// Secret("tokenEnv", account.TokenEnv), without a line end left by a file.
func (e Env) Secret(field, variable string) (string, error) {
	switch value := strings.TrimRight(e.Lookup(variable), "\r\n"); {
	case value != "":
		return value, nil
	case variable == "":
		return "", Setupf("%s is needed: the name of an environment variable", field)
	case !variableName().MatchString(variable):
		// It may be the secret itself, pasted in by mistake, so it is not shown.
		return "", Setupf("%s must be the name of an environment variable that is set, never the secret itself", field)
	}
	return "", Setupf("the variable %s, which %s names, is not set", variable, field)
}

// Endpoint returns the account's address, or else fallback, without a final
// slash. A bare host name means HTTPS.
func Endpoint(account inventory.Account, fallback string) (*url.URL, error) {
	text := strings.TrimSpace(cmp.Or(account.Endpoint, fallback))
	if text == "" {
		return nil, Setupf("endpoint is needed, as in https://host.example.com")
	}
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	// The text is not quoted in errors, since it may hold a password.
	address, err := url.Parse(strings.TrimRight(text, "/"))
	switch {
	case err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http":
		return nil, Setupf("endpoint must be an address such as https://host.example.com")
	case address.User != nil:
		return nil, Setupf("endpoint must not hold credentials; name them with usernameEnv, passwordEnv or tokenEnv")
	}
	return address, nil
}

// TLSConfig trusts the system's certificates and those in the account's caFile.
func TLSConfig(account inventory.Account) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if account.CAFile == "" {
		return config, nil
	}
	certificates, err := os.ReadFile(account.CAFile)
	if err != nil {
		return nil, Setupf("caFile: %w", err)
	}
	if config.RootCAs, err = x509.SystemCertPool(); err != nil {
		config.RootCAs = x509.NewCertPool()
	}
	if !config.RootCAs.AppendCertsFromPEM(certificates) {
		return nil, Setupf("caFile: %s holds no PEM certificate", account.CAFile)
	}
	return config, nil
}
