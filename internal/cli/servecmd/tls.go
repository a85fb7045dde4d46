package servecmd

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"sync"
	"time"
)

const certificateRereadAfter = time.Minute

type tlsFlags struct{ cert, key string }

// config is nil without a certificate. It takes up a renewed one without a restart.
func (f tlsFlags) config(logger *slog.Logger) (*tls.Config, error) {
	if f.cert == "" {
		return nil, nil
	}
	first, err := tls.LoadX509KeyPair(f.cert, f.key)
	if err != nil {
		return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
	}
	var mu sync.Mutex
	current, read := &first, time.Now()
	certificate := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(read) < certificateRereadAfter {
			return current, nil
		}
		read = time.Now()
		if renewed, err := tls.LoadX509KeyPair(f.cert, f.key); err != nil {
			logger.Warn("keeping the earlier certificate", "error", err)
		} else {
			current = &renewed
		}
		return current, nil
	}
	return &tls.Config{MinVersion: tls.VersionTLS12, NextProtos: []string{"h2", "http/1.1"}, GetCertificate: certificate}, nil
}
