// Package vsphere is the provider for a vCenter, on site or in VMware Cloud on AWS.
package vsphere

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/vmware/govmomi/session"
	"github.com/vmware/govmomi/vapi/rest"
	"github.com/vmware/govmomi/vapi/tags"
	"github.com/vmware/govmomi/vim25"
	"github.com/vmware/govmomi/vim25/soap"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// VCenter is an open vSphere account.
type VCenter struct {
	account inventory.Account
	env     provider.Env
	address *url.URL
	user    *url.Userinfo
	http    *http.Client

	// gate is held while logging in, and guards the fields below. Unlike a
	// mutex, it can be given up on.
	gate      chan struct{}
	current   *conn
	refusal   error
	refusedAt time.Time
}

var (
	_ provider.Provider    = (*VCenter)(nil)
	_ provider.Provisioner = (*VCenter)(nil)
)

// conn is a pair of sessions: inventory is in the SOAP API, and tags in the REST API.
type conn struct {
	account inventory.Account
	env     provider.Env
	vim     *vim25.Client
	tagging *tags.Manager
	catalog catalog
	// creating keeps workers from racing to make the same category or tag.
	creating sync.Mutex
}

// Open checks the account's settings. It logs in at the first call that needs to.
func Open(_ context.Context, account inventory.Account, env provider.Env) (*VCenter, error) {
	address, err := provider.Endpoint(account, "")
	if err != nil {
		return nil, err
	}
	if address.Path == "" || strings.HasPrefix(address.Path+"/", "/ui/") { // as copied from a browser
		address.Path = vim25.Path
		address.RawPath = ""
	}
	username, password, err := env.Login(account)
	if err != nil {
		return nil, err
	}
	client, err := env.HTTPClient(account, provider.Limits{Rate: 100, Burst: 50})
	if err != nil {
		return nil, err
	}
	return &VCenter{
		account: account, env: env, address: address, user: url.UserPassword(username, password),
		http: client, gate: make(chan struct{}, 1),
	}, nil
}

// Close ends the sessions, of which a vCenter allows only so many.
func (v *VCenter) Close() error {
	v.gate <- struct{}{}
	defer func() { <-v.gate }()
	defer v.http.CloseIdleConnections()
	c := v.current
	v.current = nil
	return c.logout()
}

// connected runs work in a session, and once more in a new one if that has
// expired. So work must be safe to repeat.
func connected[T any](ctx context.Context, v *VCenter, work func(*conn) (T, error)) (result T, err error) {
	var c *conn
	for range 2 {
		if c, err = v.session(ctx, c); err != nil {
			return result, err
		}
		result, err = work(c)
		if err = classify(err); !errors.Is(err, provider.ErrUnauthenticated) {
			break
		}
	}
	return result, err
}

func (v *VCenter) do(ctx context.Context, work func(*conn) error) error {
	_, err := connected(ctx, v, func(c *conn) (struct{}, error) { return struct{}{}, work(c) })
	return err
}

// session returns the current connection, after logging in if that is nil or expired.
func (v *VCenter) session(ctx context.Context, expired *conn) (*conn, error) {
	select {
	case v.gate <- struct{}{}:
		defer func() { <-v.gate }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if v.current != nil && v.current != expired {
		return v.current, nil
	}
	// A wrong password tried by every worker would lock the user out.
	if time.Since(v.refusedAt) < time.Minute {
		return nil, v.refusal
	}
	_ = v.current.logout() // one of the pair may still be alive
	var err error
	if v.current, err = v.login(ctx); err != nil {
		err = fmt.Errorf("logging in to %s: %w", v.address.Host, classify(err))
	}
	if errors.Is(err, provider.ErrUnauthenticated) {
		v.refusal = err
		v.refusedAt = time.Now()
	}
	return v.current, err
}

func (v *VCenter) login(ctx context.Context) (*conn, error) {
	vim, err := vim25.NewClient(ctx, v.route(soap.NewClient(v.address, false)))
	if err != nil {
		return nil, err
	}
	if !vim.IsVC() {
		return nil, provider.Setupf("it is an ESXi host, which has no tags; give the address of its vCenter")
	}
	if err := session.NewManager(vim).Login(ctx, v.user); err != nil {
		return nil, err
	}
	c := &conn{account: v.account, env: v.env, vim: vim, tagging: tags.NewManager(rest.NewClient(vim))}
	v.route(c.tagging.Client.Client)
	if err := c.tagging.Login(ctx, v.user); err != nil {
		_ = c.logout()
		return nil, err
	}
	return c, nil
}

// route sends a client's requests through our limits, time-outs and certificates.
func (v *VCenter) route(client *soap.Client) *soap.Client {
	client.Transport = transport{v.http.Transport, v.env}
	client.CheckRedirect = v.http.CheckRedirect
	client.UserAgent = "tagplane"
	return client
}

func (c *conn) logout() error {
	if c == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	var failures []error
	for _, err := range []error{c.tagging.Logout(ctx), session.NewManager(c.vim).Logout(ctx)} {
		if !errors.Is(classify(err), provider.ErrUnauthenticated) {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
