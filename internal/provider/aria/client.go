package aria

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
)

const pageSize = 100

// Config says how to reach a live server.
type Config struct {
	// URL is the server's address, from provider.Address.
	URL *url.URL
	TLS *tls.Config
	Credentials
}

// Client is a Source that asks a live server.
type Client struct {
	api   rest.Client
	given Credentials

	mu           sync.Mutex // held while logging in
	token        string
	refreshToken string // the latest; a service account's changes at each use
	refusal      error  // of the login, which is not tried again
}

// NewClient contacts nothing.
func NewClient(config Config, env provider.Env) *Client {
	// People paste the address of the API, too.
	prefix, _, _ := strings.Cut(config.URL.EscapedPath(), "/iaas/api")
	base := config.URL.Scheme + "://" + config.URL.Host + prefix
	return &Client{
		api:          rest.Client{HTTP: env.Client(config.TLS, provider.Limits{}), Base: base},
		given:        config.Credentials,
		refreshToken: config.RefreshToken,
	}
}

// Close releases the client's connections.
func (c *Client) Close() { c.api.HTTP.CloseIdleConnections() }

// Get implements Source.
func (c *Client) Get(ctx context.Context, route string) (json.RawMessage, error) {
	var reply json.RawMessage
	err := c.get(ctx, route, url.Values{}, &reply)
	return reply, err
}

// List implements Source. It holds one page at a time.
func (c *Client) List(ctx context.Context, route string) iter.Seq2[json.RawMessage, error] {
	return func(yield func(json.RawMessage, error) bool) {
		if err := c.readPages(ctx, route, func(item json.RawMessage) bool { return yield(item, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

func (c *Client) readPages(ctx context.Context, route string, yield func(json.RawMessage) bool) error {
	path, _, _ := strings.Cut(route, "?")
	at := position{paging: serviceOf(path).paging}
	seen := map[text]bool{}
	// total is the greatest that a page gave. A smaller one means a deletion,
	// after which the next page starts one item late.
	total := 0
	for {
		var p page
		if err := c.get(ctx, route, at.query(), &p); err != nil {
			return err
		}
		total = max(total, p.total)
		before := len(seen)
		for _, item := range p.items {
			if key := keyOf(item); !seen[key] {
				seen[key] = true
				if !yield(item) {
					return nil
				}
			}
		}
		switch isNew := len(seen) > before; {
		case isNew && !p.last:
			at.number++
			at.offset += len(p.items)
		case !isNew && len(p.items) > 0 && at.paging == byEither && at.number == 1:
			at = position{paging: byNumber, number: 1, size: at.offset}
		case len(seen) < total:
			return fmt.Errorf("%s: the server counts %d items but lists only %d; %w", path, total, len(seen), errShifted)
		case !isNew && len(p.items) == pageSize && total == 0:
			// The route ignores paging, and only a total could tell whether a full page is all.
			return fmt.Errorf("%s: the server repeats a page and gives no total, so the listing may be incomplete", path)
		default:
			return nil
		}
	}
}

// position is the next page of a listing.
type position struct {
	paging               paging
	number, offset, size int
}

func (at position) query() url.Values {
	query := url.Values{}
	size := strconv.Itoa(pageSize)
	if at.size > 0 {
		size = strconv.Itoa(at.size)
	}
	if at.paging != byNumber {
		query.Set("$top", size)
		query.Set("$skip", strconv.Itoa(at.offset))
	}
	if at.paging == byNumber || at.paging == byBoth {
		query.Set("size", size)
		query.Set("page", strconv.Itoa(at.number))
	}
	return query
}
