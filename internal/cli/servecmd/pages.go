package servecmd

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/server"
	"github.com/tagplane/tagplane/internal/server/demo"
	"github.com/tagplane/tagplane/internal/server/web"
)

// demoDelay is long enough to watch a deployment's progress.
const demoDelay = 400 * time.Millisecond

func (s *command) pages(srv *server.Server) (http.Handler, error) {
	config := web.Config{Service: srv.Service, PublicURL: srv.PublicURL, Logger: srv.Logger, Demo: s.demo}
	if srv.SSO != nil {
		config.SSO = srv.SSO
	}
	return web.New(config)
}

func (s *command) addDemoFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.demo, "demo", false, "start on the examples, with pretend clouds, and keep nothing")
	for _, other := range []string{"data", "database", "import", "secrets", "account-files", "oidc-issuer"} {
		cmd.MarkFlagsMutuallyExclusive("demo", other)
	}
}

// runDemo serves the examples from a temporary folder, whatever the environment names.
func (s *command) runDemo(cmd *cobra.Command) error {
	folder, err := os.MkdirTemp("", "tagplane-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if s.config.Data = folder; !cmd.Flags().Changed("log-level") {
		*s.logLevel = "warn" // or the link would scroll away
	}
	if err := s.configure(); err != nil {
		return err
	}
	engine := &s.config.Control.Engine
	engine.Open = (&demo.Clouds{Delay: demoDelay}).Open
	engine.Remote = nil
	s.config.SecretKey = ""
	return s.run(cmd.Context(), func(ctx context.Context, srv *server.Server, url string) error {
		token, err := demo.Stock(ctx, srv.Service)
		if err != nil {
			return err
		}
		// Populating needs the jobs, which start when this returns.
		go func() {
			if err := demo.Populate(ctx, srv.Service); ctx.Err() != nil {
				return
			} else if err != nil {
				srv.Logger.Error("the demo's sample deployments failed", "error", err)
			}
			fmt.Fprintf(s.Stdout, "The demo is running. It contacts no cloud, and keeps nothing when it stops.\n"+
				"This link signs you in:\n\n  %s\n\nTo try the command line on it:\n\n"+
				"  export TAGPLANE_SERVER=%s\n  export TAGPLANE_TOKEN=%s\n\n", url+web.DemoLink(token), url, token)
		}()
		return nil
	})
}
