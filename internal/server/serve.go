package server

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
)

const stopGrace = 20 * time.Second

// Serve answers requests and runs jobs until ctx ends. Then it reports that it
// is not ready for the time that drain says, so that a load balancer can notice,
// and waits for the requests under way.
func (s *Server) Serve(ctx context.Context, listener net.Listener, drain time.Duration) error {
	requests, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	defer interrupt()
	server := &http.Server{
		Handler: s.Handler, BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: 5 * time.Minute, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn),
	}
	group, running := errgroup.WithContext(ctx)
	group.Go(func() error { return s.Service.Run(running) })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	group.Go(func() error {
		<-running.Done()
		s.stopping.Store(true)
		s.Logger.Info("stopping")
		time.Sleep(drain)
		if shutDown(requests, server, stopGrace) {
			return nil
		}
		s.Logger.Warn("interrupting the requests that are still running")
		interrupt()
		shutDown(context.WithoutCancel(ctx), server, 3*time.Second)
		return server.Close()
	})
	return group.Wait()
}

// shutDown reports whether every request ended in time.
func shutDown(ctx context.Context, server *http.Server, patience time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return server.Shutdown(ctx) == nil
}
