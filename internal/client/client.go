// Package client calls a tagplane server. A refusal is a *apitypes.Problem, and so
// is a server that cannot be reached, with the kind Unavailable.
package client

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

const (
	tries      = 5
	firstPause = 200 * time.Millisecond
	// usualWait bounds a call that does not wait for clouds or sweeps.
	usualWait = 5 * time.Minute
)

// Config says which server to call, and as whom.
type Config struct {
	// Server is a URL. A bare host means HTTPS, unless it is this machine.
	Server, Token string
	// TLS is nil for the system's certificates.
	TLS *tls.Config
	// Mark, if set, is given each problem, and returns the call's error.
	Mark func(*apitypes.Problem) error
}

// Client is safe for concurrent use.
type Client struct {
	config Config
	base   *url.URL
	http   *http.Client
}

// New checks the configuration, and contacts nobody.
func New(config Config) (*Client, error) {
	address := strings.TrimRight(strings.TrimSpace(config.Server), "/")
	bare := !strings.Contains(address, "://")
	if bare {
		address = "https://" + address
	}
	// The address is not quoted, since it may hold a password.
	base, err := url.Parse(address)
	switch {
	case err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || base.RawQuery+base.Fragment != "":
		return nil, errors.New("the server's address must be like https://tagplane.example.com or http://127.0.0.1:8420")
	case base.User != nil:
		return nil, errors.New("the server's address must not hold credentials")
	case strings.ContainsFunc(config.Token, unicode.IsControl):
		return nil, errors.New("the token holds a line break or another control character")
	case bare && isLoopback(base):
		base.Scheme = "http"
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.TLSClientConfig = config.TLS
	transport.MaxIdleConnsPerHost = 32
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{config, base, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// Exposed reports whether the token would cross a network in the clear.
func (c *Client) Exposed() bool { return c.base.Scheme == "http" && !isLoopback(c.base) }

func isLoopback(address *url.URL) bool {
	ip, _ := netip.ParseAddr(address.Hostname())
	return ip.IsLoopback() || address.Hostname() == "localhost"
}

// call is one request. Its path has been escaped.
type call struct {
	method, path string
	query        url.Values
	key          string
	// once is for a request that must not be repeated if its answer is lost.
	once bool
	// slow lifts usualWait.
	slow bool
}

func get[Out any](ctx context.Context, c *Client, path string, query url.Values) (*Out, error) {
	return fetch[Out](ctx, c, call{method: http.MethodGet, path: path, query: query}, nil)
}

func send[Out, In any](ctx context.Context, c *Client, request call, in In) (*Out, error) {
	body, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	request.method = cmp.Or(request.method, http.MethodPost)
	return fetch[Out](ctx, c, request, body)
}

func fetch[Out any](ctx context.Context, c *Client, request call, body []byte) (*Out, error) {
	for try, pause := 1, firstPause; ; try, pause = try+1, 2*pause {
		answer, problem := c.try(ctx, request, body)
		if problem == nil {
			out := new(Out)
			if answer == nil || json.Unmarshal(answer, out) == nil {
				return out, nil
			}
			problem = c.stranger("what it sent")
		}
		again := problem.Kind == apitypes.TooMany || problem.Kind == apitypes.Unavailable && !request.once
		if ctx.Err() == nil && (!again || try == tries) {
			return nil, c.mark(problem)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (c *Client) mark(problem *apitypes.Problem) error {
	if c.config.Mark == nil {
		return problem
	}
	return c.config.Mark(problem)
}

// try returns the answer's body, which is nil only for 204.
func (c *Client) try(ctx context.Context, request call, body []byte) ([]byte, *apitypes.Problem) {
	if !request.slow {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, usualWait)
		defer cancel()
	}
	req, err := http.NewRequestWithContext(ctx, request.method, c.base.String()+request.path, bytes.NewReader(body))
	if err != nil {
		return nil, apitypes.Invalid.Problem(err)
	}
	req.URL.RawQuery = request.query.Encode()
	req.Header.Set("Authorization", "Bearer "+c.config.Token)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "tagplane/"+version.String())
	if request.key != "" {
		req.Header.Set("Idempotency-Key", request.key)
	}
	response, err := c.http.Do(req)
	if err != nil {
		return nil, c.unreachable(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	switch {
	case err != nil:
		return nil, c.unreachable(err)
	case response.StatusCode == http.StatusNoContent:
		return nil, nil
	case response.StatusCode < http.StatusMultipleChoices:
		return answer, nil
	}
	return nil, c.refusal(response, answer)
}

func (c *Client) refusal(response *http.Response, answer []byte) *apitypes.Problem {
	var problem apitypes.Problem
	if json.Unmarshal(answer, &problem) == nil && problem.Kind != "" && problem.Detail != "" {
		return &problem
	}
	switch status := response.StatusCode; status {
	case http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		return c.unreachable(fmt.Errorf("a proxy answered %d", status))
	case http.StatusRequestEntityTooLarge:
		return apitypes.TooLarge.Problem(errors.New("a proxy refused the request as too large"))
	default:
		return c.stranger("its " + strconv.Itoa(status))
	}
}

func (c *Client) stranger(what string) *apitypes.Problem {
	return apitypes.Upstream.Problem(fmt.Errorf("%s did not answer as a tagplane server: %s is no answer of the API; check the address", c.base, what))
}

func (c *Client) unreachable(err error) *apitypes.Problem {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	kind := apitypes.Unavailable
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted || errors.Is(err, http.ErrSchemeMismatch) {
		kind = apitypes.Upstream // Trying again would not help.
	}
	return kind.Problem(fmt.Errorf("cannot reach the server at %s: %w", c.base, err))
}

// list follows a list's pages to its end, or to most items if that is not 0.
func list[T any](ctx context.Context, c *Client, path string, query url.Values, most int) ([]T, error) {
	items := []T{}
	for {
		size := apitypes.MaxPage
		if most > 0 {
			size = min(size, most-len(items))
		}
		query.Set("limit", strconv.Itoa(size))
		page, err := get[apitypes.Page[T]](ctx, c, path, query)
		if err != nil {
			return nil, err
		}
		if items = append(items, page.Items...); page.Next == "" || most > 0 && len(items) >= most {
			return items, nil
		}
		query.Set("cursor", page.Next)
	}
}

// params returns the pairs of names and values whose values are not empty.
func params(pairs ...string) url.Values {
	query := url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return query
}

// segment escapes a name for a path, in which dots alone would mean another.
func segment(name string) string {
	if name == "." || name == ".." {
		return strings.ReplaceAll(name, ".", "%2E")
	}
	return url.PathEscape(name)
}
