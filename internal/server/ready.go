package server

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

const probeTimeout = 3 * time.Second

// ready answers /readyz. It commits a write, since a database that is full or
// read-only still answers. Callers need no token, so they share one probe.
func (s *Server) ready(w http.ResponseWriter, r *http.Request) {
	if s.stopping.Load() {
		http.Error(w, "stopping", http.StatusServiceUnavailable)
		return
	}
	probe := s.probes.DoChan("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), probeTimeout)
		defer cancel()
		err := s.store.Probe(ctx)
		if err != nil {
			s.Logger.ErrorContext(ctx, "the database takes no writes", "error", err)
		}
		return nil, err
	})
	select {
	case result := <-probe:
		if result.Err == nil {
			fmt.Fprintln(w, "ok")
			return
		}
	case <-time.After(probeTimeout): // SQLite's wait for another process cannot be cancelled
	}
	http.Error(w, "the database takes no writes", http.StatusServiceUnavailable)
}
