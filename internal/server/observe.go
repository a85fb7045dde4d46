package server

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/tagplane/tagplane/internal/server/api"
)

// statusClientGone is what nginx logs for a client that did not wait for its answer.
const statusClientGone = 499

type recorder struct {
	http.ResponseWriter
	status int
}

func (r *recorder) WriteHeader(status int) {
	r.status = cmp.Or(r.status, status)
	r.ResponseWriter.WriteHeader(status)
}

func (r *recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

// observe logs and counts requests. It logs a route's pattern and never the
// path, query, headers or body, any of which may hold a secret.
func (s *Server) observe(m *metrics, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		began := time.Now()
		id := rand.Text()[:16]
		answer := &recorder{ResponseWriter: w}
		ctx, trace := api.WithTrace(r.Context())
		r = r.WithContext(ctx)
		w.Header().Set("X-Request-Id", id)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		m.running.Inc()
		defer func() {
			m.running.Dec()
			if cause := recover(); cause != nil {
				trace.Cause = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
				api.WriteProblem(answer, trace.Cause)
			}
			status := cmp.Or(answer.status, http.StatusOK)
			route := cmp.Or(trace.Route, r.Pattern, "unknown")
			took := time.Since(began)
			if status >= http.StatusInternalServerError && ctx.Err() != nil {
				status = statusClientGone
			}
			m.requests.WithLabelValues(route, strconv.Itoa(status)).Inc()
			m.durations.WithLabelValues(route).Observe(took.Seconds())
			attrs := []slog.Attr{
				slog.String("id", id), slog.String("route", route), slog.Int("status", status),
				slog.Float64("ms", float64(took.Microseconds())/1000), slog.String("from", r.RemoteAddr),
			}
			if trace.Actor != "" {
				attrs = append(attrs, slog.String("actor", trace.Actor))
			}
			if trace.Cause != nil {
				attrs = append(attrs, slog.String("error", trace.Cause.Error()))
			}
			s.Logger.LogAttrs(ctx, levelOf(route, status), "request", attrs...)
		}()
		next.ServeHTTP(answer, r)
	})
}

func levelOf(route string, status int) slog.Level {
	switch {
	case status >= http.StatusInternalServerError:
		return slog.LevelError
	case route == "GET /healthz" || route == "GET /readyz" || route == "GET /metrics":
		return slog.LevelDebug
	}
	return slog.LevelInfo
}
