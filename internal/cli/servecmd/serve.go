// Package servecmd is the command serve.
package servecmd

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/sqldb"
)

type command struct {
	*console.Console
	open provider.Opener

	config      server.Config
	listen      string
	drain       time.Duration
	secretsFile string
	tls         tlsFlags
	oidc        oidcFlags
	logFormat   *console.Format
	logLevel    *string
	demo        bool
}

// Command returns serve, which reaches the clouds through open.
func Command(c *console.Console, open provider.Opener) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the control plane: the API, the pages and the jobs",
		Long: `Hold the inventory and its use, deploy templates, and keep tags and leases.

It answers /healthz, /readyz, /metrics, /openapi.json, the API under /v1/, and
the pages at /. TAGPLANE_ADMIN_TOKEN gives an administrator's token; without it,
one is made at the first start and shown once.`,
		Example: `  tagplane serve --demo
  tagplane serve
  tagplane serve --listen :8420 --data /var/lib/tagplane \
    --tls-cert tls.crt --tls-key tls.key
  tagplane serve --database postgres://tagplane@db/tagplane --import vc`,
		Args: cobra.NoArgs,
	}
	s := &command{Console: c, open: open}
	s.addFlags(cmd)
	s.addDemoFlag(cmd)
	s.config.Pages = s.pages
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if s.demo {
			return s.runDemo(cmd)
		}
		if err := s.configure(); err != nil {
			return err
		}
		return s.run(cmd.Context(), s.showFirstToken)
	}
	return cmd
}

// run opens the server, calls prepare with its address, and serves until ctx ends.
func (s *command) run(ctx context.Context, prepare func(ctx context.Context, srv *server.Server, url string) error) error {
	listener, url, err := s.listener(ctx)
	if err != nil {
		return err
	}
	defer listener.Close()
	srv, err := server.Open(ctx, s.config)
	if sqldb.IsUnavailable(err) {
		return console.Unavailable(err)
	} else if err != nil {
		return err
	}
	if err = prepare(ctx, srv, cmp.Or(s.config.PublicURL, url)); err == nil {
		srv.Logger.Info("listening", "url", url, "version", version.String())
		err = console.Unavailable(srv.Serve(ctx, listener, s.drain))
	}
	return errors.Join(err, srv.Close())
}

func (s *command) listener(ctx context.Context) (_ net.Listener, url string, _ error) {
	secure, err := s.tls.config(s.config.Control.Engine.Logger, s.Now)
	if err != nil {
		return nil, "", err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", s.listen)
	if err != nil {
		return nil, "", fmt.Errorf("--listen: %w", err)
	}
	if secure != nil {
		return tls.NewListener(listener, secure), "https://" + listener.Addr().String(), nil
	}
	if address, ok := listener.Addr().(*net.TCPAddr); !ok || !address.IP.IsLoopback() {
		s.config.Control.Engine.Logger.Warn("tokens cross the network in the clear, unless a proxy adds TLS; see --tls-cert")
	}
	return listener, "http://" + listener.Addr().String(), nil
}

// showFirstToken prints to standard output, which keeps the token out of the log.
func (s *command) showFirstToken(ctx context.Context, srv *server.Server, url string) error {
	token, err := srv.Service.FirstToken(ctx)
	if token == nil {
		return err
	}
	_, err = fmt.Fprintf(s.Stdout, "The first administrator's token is shown only now, and lasts until %s:\n\n"+
		"  export TAGPLANE_SERVER=%s\n  export TAGPLANE_TOKEN=%s\n\n", token.ExpiresAt.Format(time.DateOnly), url, token.Secret)
	return err
}

func (s *command) logger() *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(*s.logLevel)) // The flag takes only levels.
	options := &slog.HandlerOptions{Level: level}
	if *s.logFormat == console.JSON {
		return slog.New(slog.NewJSONHandler(s.Stderr, options))
	}
	return slog.New(slog.NewTextHandler(s.Stderr, options))
}
