// Package certs checks when the certificates of a host's kubelet and control
// plane expire.
package certs

import (
	"context"
	"crypto/x509"
	"fmt"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/host"
)

const (
	day = 24 * time.Hour
	// clockSkew is how far ahead of this host a certificate's signer may be.
	clockSkew = 5 * time.Minute
	// A kubelet replaces its certificates at a random point from 70% of their lifetime to this.
	latestRotation = 0.9
)

// Settings adjust the check.
type Settings struct {
	WarningDays, FailingDays float64
	// Paths are PEM files, kubeconfigs, and folders of them. Those that do not
	// exist are passed over, so that one list serves workers and control planes.
	Paths  host.Patterns
	Ignore host.Patterns
}

// Defaults returns the settings that hold without a configuration file.
func Defaults() Settings {
	return Settings{WarningDays: 30, FailingDays: 7, Paths: host.Patterns{
		"/etc/kubernetes/pki", "/etc/kubernetes/*.conf", "/var/lib/kubelet/pki", "/var/lib/kubelet/kubeconfig",
		"/var/lib/kubelet/kubeconfig-real",
	}}
}

// Check is the certificate check of one host.
type Check struct {
	host     *host.Host
	settings Settings
}

// New returns the check.
func New(h *host.Host, settings Settings) *Check { return &Check{host: h, settings: settings} }

// Check judges each certificate once, however many files hold it.
func (c *Check) Check(_ context.Context, now time.Time) health.Document {
	s := search{host: c.host, ignore: c.settings.Ignore, visited: map[string]bool{}, rotating: map[string]bool{}}
	for _, pattern := range c.settings.Paths {
		s.pattern(pattern)
	}
	doc := health.Document{Verdict: health.Fine(), Certificates: []health.Certificate{}}
	seen := map[string]bool{}
	var first time.Time
	for _, f := range s.found {
		entry := health.Certificate{Path: f.path}
		switch {
		case f.err != nil:
			entry.Verdict = health.Verdict{Status: health.Unknown, Reasons: []string{strings.TrimPrefix(f.err.Error(), f.path+": ")}}
		case seen[string(f.certificate.Raw)]:
			continue
		default:
			seen[string(f.certificate.Raw)] = true
			entry.Subject = f.certificate.Subject.CommonName
			entry.NotAfter = f.certificate.NotAfter.UTC()
			entry.Verdict = c.judge(f.certificate, s.rotating[string(f.certificate.Raw)], now)
			if first.IsZero() || entry.NotAfter.Before(first) {
				first = entry.NotAfter
			}
		}
		doc.Certificates = append(doc.Certificates, entry)
		doc.Include(entry.Path, entry.Verdict)
	}
	if len(doc.Certificates) == 0 {
		doc.Note(health.Unknown, "no certificate was found in %s", strings.Join(c.settings.Paths, ", "))
	}
	if doc.Summary = words.Count(len(seen), "certificate"); len(seen) > 0 {
		doc.Summary += ", of which the first expires on " + first.Format(time.DateOnly)
	}
	return doc
}

func (c *Check) judge(certificate *x509.Certificate, rotates bool, now time.Time) health.Verdict {
	verdict := health.Fine()
	left := certificate.NotAfter.Sub(now)
	expiry := fmt.Sprintf("expires in %s, on %s", span(left), certificate.NotAfter.UTC().Format(time.DateOnly))
	overdue := left.Seconds() < (1-latestRotation)*certificate.NotAfter.Sub(certificate.NotBefore).Seconds()
	if rotates {
		expiry = "the kubelet should have rotated it by now; it " + expiry
	}
	switch days := left.Hours() / 24; {
	case left < 0:
		verdict.Note(health.Failing, "expired on %s", certificate.NotAfter.UTC().Format(time.DateOnly))
	case certificate.NotBefore.After(now.Add(clockSkew)):
		verdict.Note(health.Failing, "not valid before %s; check the clock", certificate.NotBefore.UTC().Format(time.RFC3339))
	case rotates && !overdue:
	case days < c.settings.FailingDays:
		verdict.Note(health.Failing, "%s", expiry)
	case days < c.settings.WarningDays, rotates:
		verdict.Note(health.Warning, "%s", expiry)
	}
	return verdict
}

func span(d time.Duration) string {
	if d < 2*day {
		return words.Count(int(d/time.Hour), "hour")
	}
	return words.Count(int(d/day), "day")
}
