// Package rest calls the JSON APIs of clouds whose SDK tagplane does not use.
package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tagplane/tagplane/internal/provider"
)

const maxAnswer = 256 << 20

// Client calls one API.
type Client struct {
	HTTP *http.Client
	// Base is the address that paths are appended to.
	Base string
	// Authorize adds the credentials to a request.
	Authorize func(*http.Request) error
	// Explain returns the cloud's own words from the body of a failure, or "".
	Explain func(body []byte) string
}

// Error is an answer with a status outside 2xx.
type Error struct {
	Request string // method and path
	Status  int
	Message string
	Body    []byte
}

func (e *Error) Error() string {
	text := fmt.Sprintf("%s: %d %s", e.Request, e.Status, http.StatusText(e.Status))
	if e.Message != "" {
		text += ": " + e.Message
	}
	return text
}

// Get reads a path, which is escaped already and may have a query, into out.
func (c *Client) Get(ctx context.Context, path string, out any) error {
	return c.Do(ctx, http.MethodGet, path, nil, out)
}

// Do sends in and reads the answer into out; either may be nil. url.Values go as
// a form, and the rest as JSON. A failure is an *Error, marked by provider.MarkStatus.
func (c *Client) Do(ctx context.Context, method, path string, in, out any) error {
	req, err := c.request(ctx, method, path, in)
	if err != nil {
		return err
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	name, _, _ := strings.Cut(method+" "+path, "?")
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer+1))
	if len(body) > maxAnswer {
		err = fmt.Errorf("the answer is over the limit of %d MiB", maxAnswer>>20)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	if resp.StatusCode/100 != 2 {
		return mark(&Error{name, resp.StatusCode, c.Explain(body), body})
	}
	if out == nil {
		return nil
	}
	if err := json.Unmarshal(body, out); err != nil {
		return fmt.Errorf("%s: the answer is not the JSON that was expected: %w", name, err)
	}
	return nil
}

// mark takes only the cloud's own word that a resource is gone. A proxy answers
// 404 too, and the ledger forgets what it holds for a resource that is gone.
func mark(answer *Error) error {
	marked := provider.MarkStatus(answer.Status, answer)
	if answer.Message == "" && errors.Is(marked, provider.ErrGone) {
		return answer
	}
	return marked
}

// MarkInvalid marks the rejection of a write's content as provider.ErrRefused,
// which tells the ledger that the write can never land.
func MarkInvalid(err error) error {
	answer, ok := errors.AsType[*Error](err)
	if ok && (answer.Status == http.StatusBadRequest || answer.Status == http.StatusUnprocessableEntity) {
		return provider.Mark(provider.ErrRefused, err)
	}
	return err
}

func (c *Client) request(ctx context.Context, method, path string, in any) (*http.Request, error) {
	var body io.Reader
	contentType := "application/json"
	if form, ok := in.(url.Values); ok {
		contentType = "application/x-www-form-urlencoded"
		body = strings.NewReader(form.Encode())
	} else if in != nil {
		encoded, err := json.Marshal(in)
		if err != nil {
			return nil, err
		}
		body = bytes.NewReader(encoded)
	}
	req, err := http.NewRequestWithContext(ctx, method, c.Base+path, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/json")
	if in != nil {
		req.Header.Set("Content-Type", contentType)
	}
	return req, c.Authorize(req)
}
