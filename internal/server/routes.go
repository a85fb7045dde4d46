package server

import (
	"fmt"
	"log/slog"
	"net/http"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/tagplane/tagplane/internal/server/api"
)

func (s *Server) routes(pages func(*Server) (http.Handler, error)) (http.Handler, error) {
	metrics := newMetrics(s.store)
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", s.ready)
	mux.Handle("GET /metrics", promhttp.HandlerFor(metrics.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: slog.NewLogLogger(s.Logger.Handler(), slog.LevelWarn), MaxRequestsInFlight: 4,
	}))
	calls := api.New(s.Service)
	mux.Handle("/v1/", calls)
	mux.Handle("GET /openapi.json", calls)
	if pages != nil {
		handler, err := pages(s)
		if err != nil {
			return nil, err
		}
		mux.Handle("/", handler)
	}
	return s.observe(metrics, mux), nil
}
