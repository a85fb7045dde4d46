// Package remote posts a hook's payload, signed, to an integration's URL.
package remote

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/hook"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

const (
	timeout        = 10 * time.Second
	maxAnswerBytes = 1 << 20
)

// Client is the hook.Remote of real deployments.
type Client struct {
	// Env reads the variable that holds each integration's key.
	Env provider.Env
	Now func() time.Time
}

// body has the hook and the topic beside the payload, so that they are signed too.
type body struct {
	Hook  string            `json:"hook"`
	Topic inventory.Topic   `json:"topic"`
	Tags  map[string]string `json:"tags"`
	hook.Payload
}

// Call implements hook.Remote.
func (c Client) Call(ctx context.Context, subscription engine.Subscription, payload hook.Payload) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	name := subscription.Remote.Name
	status, answer, err := c.post(ctx, *subscription.Remote, newBody(subscription, payload))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%w: the integration %q: %w", hook.ErrUnavailable, name, err)
	case status >= 500, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout:
		return nil, fmt.Errorf("%w: the integration %q answered %d %s", hook.ErrUnavailable, name, status, http.StatusText(status))
	case status >= 300:
		return nil, fmt.Errorf("the integration %q answered %d %s", name, status, http.StatusText(status))
	}
	if answer, err = checkAnswer(answer); err != nil {
		return nil, fmt.Errorf("the answer of the integration %q %w", name, err)
	}
	return answer, nil
}

func newBody(subscription engine.Subscription, payload hook.Payload) body {
	b := body{Hook: subscription.Name, Topic: subscription.Topic, Tags: map[string]string{}, Payload: payload}
	for _, t := range payload.ShownTags() {
		b.Tags[t.Key] = t.Value
	}
	if b.CustomProperties == nil {
		b.CustomProperties = map[string]string{}
	}
	return b
}

func (c Client) post(ctx context.Context, integration inventory.Integration, b body) (status int, answer []byte, err error) {
	request, err := c.signedRequest(ctx, integration, b)
	if err != nil {
		return 0, nil, err
	}
	config, err := provider.TLSConfig("caFile", integration.CAFile)
	if err != nil {
		return 0, nil, err
	}
	// A bare transport follows no redirect, which would hand a signed payload to
	// someone else, and its errors do not quote the URL, which may hold a token.
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return 0, nil, err
	}
	defer response.Body.Close()
	answer, err = io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes+1))
	return response.StatusCode, answer, err
}

func (c Client) signedRequest(ctx context.Context, integration inventory.Integration, b body) (*http.Request, error) {
	key, err := c.Env.Secret("secretEnv", integration.SecretEnv)
	if err != nil {
		return nil, err
	}
	address, err := url.Parse(integration.URL)
	if err != nil || address.Host == "" || address.Scheme != "https" && address.Scheme != "http" || address.User != nil {
		return nil, errors.New("url must be an address such as https://hooks.example.com/tags, without credentials")
	}
	data, err := json.Marshal(b)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address.String(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	timestamp := strconv.FormatInt(c.Now().Unix(), 10)
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write(append([]byte(timestamp+"."), data...))
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Tagplane-Timestamp", timestamp)
	request.Header.Set("Tagplane-Signature", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	return request, nil
}

// checkAnswer returns a JSON object in UTF-8, or nothing for an empty answer.
func checkAnswer(answer []byte) ([]byte, error) {
	file, err := source.Decode("answer", answer)
	switch {
	case len(answer) > maxAnswerBytes:
		return nil, errors.New("is over 1 MiB")
	case len(bytes.TrimSpace(answer)) == 0:
		return nil, nil
	case err != nil || !file.IsJSONObject():
		return nil, errors.New(`is not JSON like {"tags": {"key": "value"}}`)
	}
	return file.Text, nil
}
