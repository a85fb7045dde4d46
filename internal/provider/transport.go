package provider

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"time"

	"golang.org/x/time/rate"

	"github.com/tagplane/tagplane/inventory"
)

// maxWait is the longest Retry-After that is worth waiting for.
const maxWait = 2 * time.Minute

// Limits is how hard one cloud may be pressed.
type Limits struct {
	// Rate is in requests a second; 0 means no limit.
	Rate float64
	// Burst is how many requests may go at once before Rate applies.
	Burst int
	// NoRetry leaves retrying to an SDK that does its own.
	NoRetry bool
}

// HTTPClient returns a client that trusts the account's caFile; see Wrap.
func (e Env) HTTPClient(account inventory.Account, limits Limits) (*http.Client, error) {
	config, err := TLSConfig("caFile", account.CAFile)
	if err != nil {
		return nil, err
	}
	return e.Client(config, limits), nil
}

// Client is HTTPClient for certificates that come from elsewhere than an account.
func (e Env) Client(config *tls.Config, limits Limits) *http.Client {
	base := &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		TLSClientConfig:     config,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
	}
	return e.Wrap(base, limits)
}

func stayOnHost(next *http.Request, via []*http.Request) error {
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme || len(via) > 5 {
		return fmt.Errorf("not following a redirect to %s://%s", next.URL.Scheme, next.URL.Host)
	}
	return nil
}

// Wrap adds to base a rate limit, a time-out for each attempt, and retries that
// honour Retry-After. Any request is retried after a 429; only one that is safe
// to repeat after a server's error or a broken connection. The client follows
// no redirect to another host.
func (e Env) Wrap(base http.RoundTripper, limits Limits) *http.Client {
	perSecond := cmp.Or(rate.Limit(e.Rate), rate.Limit(limits.Rate), rate.Inf)
	limiter := rate.NewLimiter(perSecond, max(limits.Burst, 1))
	return &http.Client{Transport: &transport{base, e, limiter, !limits.NoRetry}, CheckRedirect: stayOnHost}
}

type transport struct {
	base    http.RoundTripper
	env     Env
	limiter *rate.Limiter
	retries bool
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	replayable := req.Body == nil || req.Body == http.NoBody || req.GetBody != nil
	for attempt := 1; ; attempt++ {
		resp, err := t.send(req, attempt)
		if !t.retries || !replayable || attempt == maxAttempts || !worthRetrying(req, resp, err) {
			return resp, err
		}
		wait := Backoff(attempt)
		if resp != nil {
			if wait = max(wait, RetryAfter(resp.Header, time.Now())); wait > maxWait {
				return resp, nil
			}
			_, _ = io.CopyN(io.Discard, resp.Body, 1<<16) // lets the connection be reused
			resp.Body.Close()
		}
		if err := t.env.Pause(req.Context(), wait); err != nil {
			return nil, err
		}
	}
}

func (t *transport) send(req *http.Request, attempt int) (resp *http.Response, err error) {
	if err := t.limiter.Wait(req.Context()); err != nil {
		return nil, err
	}
	if t.env.OnRequest != nil {
		t.env.OnRequest()
	}
	ctx, cancel := context.WithTimeout(req.Context(), t.env.RequestTimeout())
	try := req.Clone(ctx)
	if attempt > 1 && req.GetBody != nil {
		try.Body, err = req.GetBody()
	}
	if err == nil {
		resp, err = t.base.RoundTrip(try)
	}
	if err != nil {
		if ctx.Err() != nil && req.Context().Err() == nil {
			err = fmt.Errorf("no answer within %s", t.env.RequestTimeout())
		} else if isUntrusted(err) {
			err = fmt.Errorf("%w; check the address, and give the certificate of its authority as caFile or --ca-file", err)
		}
		cancel()
		return nil, err
	}
	resp.Body = cancelOnClose{resp.Body, cancel}
	return resp, nil
}

// CloseIdleConnections lets http.Client reach the transport underneath.
func (t *transport) CloseIdleConnections() { (&http.Client{Transport: t.base}).CloseIdleConnections() }

// cancelOnClose keeps an attempt's time-out running until its body is read.
type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel()
	return c.ReadCloser.Close()
}

func isUntrusted(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return untrusted
}

func worthRetrying(req *http.Request, resp *http.Response, err error) bool {
	safe := req.Method != http.MethodPost && req.Method != http.MethodPatch
	if err != nil {
		return safe && !isUntrusted(err) && req.Context().Err() == nil
	}
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		return true
	case http.StatusInternalServerError, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return safe
	}
	return false
}

// RetryAfter returns the wait that a header asks for, in seconds or as a date, or 0.
func RetryAfter(header http.Header, now time.Time) time.Duration {
	text := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(text, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(text); err == nil {
		return max(when.Sub(now), 0)
	}
	return 0
}
