package aria

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
	"github.com/tagplane/tagplane/inventory"
)

const (
	apiVersion = "2021-07-15"
	pageSize   = 100
)

// Config says how to reach a live server.
type Config struct {
	// URL is the server's address; without a scheme, https.
	URL          string
	RefreshToken string
	// CAFile holds PEM certificates to trust beside the system's.
	CAFile string
}

// Client is a Source that asks a live server.
type Client struct {
	api          rest.Client
	refreshToken string

	mu    sync.Mutex // held while logging in
	token string
}

// NewClient checks the configuration. It contacts nothing.
func NewClient(config Config, env provider.Env) (*Client, error) {
	account := inventory.Account{Connection: inventory.Connection{Endpoint: config.URL, CAFile: config.CAFile}}
	address, err := provider.Endpoint(account, "")
	switch {
	case err != nil:
		return nil, errors.New("the server's address should look like https://aria.example.com, without a user or password")
	case address.Scheme == "http" && !isLoopback(address.Hostname()):
		return nil, errors.New("over http:// the token would travel in the clear; use https://")
	}
	client, err := env.HTTPClient(account, provider.Limits{})
	if err != nil {
		return nil, err
	}
	// People paste the address of the API, too.
	prefix, _, _ := strings.Cut(address.EscapedPath(), "/iaas/api")
	base := address.Scheme + "://" + address.Host + prefix
	return &Client{api: rest.Client{HTTP: client, Base: base}, refreshToken: strings.TrimSpace(config.RefreshToken)}, nil
}

func isLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && addr.IsLoopback()
}

// Close releases the client's connections.
func (c *Client) Close() { c.api.HTTP.CloseIdleConnections() }

// Get implements Source.
func (c *Client) Get(ctx context.Context, route string) (json.RawMessage, error) {
	return c.get(ctx, route, url.Values{})
}

// List implements Source. If the listing changes between two pages, an item
// can fall between them; it is then read again from the start.
func (c *Client) List(ctx context.Context, route string) ([]json.RawMessage, error) {
	for triesLeft := 3; ; {
		all, err := c.readPages(ctx, route)
		if err != nil || !all.incomplete() {
			return all.items, err
		}
		if triesLeft--; triesLeft == 0 {
			return nil, fmt.Errorf("%s: the server counts %d items but lists only %d; try again when less is changing",
				route, all.total, len(all.items))
		}
	}
}

func (c *Client) readPages(ctx context.Context, route string) (listing, error) {
	var all listing
	for number, skip := 0, 0; ; number++ {
		data, err := c.get(ctx, route, pageQuery(route, number, skip))
		if err != nil {
			return listing{}, err
		}
		p, err := parsePage(data)
		if err != nil {
			return listing{}, notOffered{fmt.Errorf("%s: %w", route, err)}
		}
		if all.add(p) > 0 {
			skip += len(p.items)
			continue
		}
		// Nothing new: the end, or a route that ignores paging. Then a full page
		// may have been cut short, and only a total can tell.
		if len(p.items) == pageSize && all.total == 0 {
			return listing{}, fmt.Errorf("%s: the server repeats a page and gives no total, so the listing may be incomplete", route)
		}
		return all, nil
	}
}

func pageQuery(route string, number, skip int) url.Values {
	query := url.Values{"$top": {strconv.Itoa(pageSize)}, "$skip": {strconv.Itoa(skip)}}
	if route == kubernetesZonesRoute {
		// This service counts pages, and gives only links to tags unless asked.
		query.Set("page", strconv.Itoa(number))
		query.Set("size", strconv.Itoa(pageSize))
		query.Set("expandTags", "true")
	}
	return query
}
