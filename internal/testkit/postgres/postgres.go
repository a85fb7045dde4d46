// Package postgres starts a PostgreSQL server on loopback for end-to-end tests.
package postgres

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/tagplane/tagplane/internal/testkit/process"
)

// Server is a running PostgreSQL.
type Server struct {
	bin       string
	port      int
	databases atomic.Int64
}

// Start runs a server until the test ends. Commits are not flushed to disk,
// unless settings has "fsync=on".
func Start(tb testing.TB, settings ...string) *Server {
	tb.Helper()
	s := &Server{bin: binFolder(tb), port: process.FreePort(tb)}
	// The folders above tb.TempDir are closed to other users.
	dir, err := os.MkdirTemp("", "tagplane-postgres-")
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = os.RemoveAll(dir) })

	initdb := s.Command("initdb", "-D", dir, "-U", "tagplane", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	unprivileged(tb, initdb, dir)
	if output, err := initdb.CombinedOutput(); err != nil {
		tb.Fatalf("initdb: %v\n%s", err, output)
	}

	server := s.Command("postgres", "-D", dir, "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "")
	for _, setting := range append([]string{"fsync=off", "max_connections=200"}, settings...) {
		server.Args = append(server.Args, "-c", setting)
	}
	unprivileged(tb, server, dir)
	process.Start(tb, server)
	tb.Cleanup(func() { shutDown(server) })
	process.Await(tb, "PostgreSQL", func() error { return s.exec("SELECT 1") })
	return s
}

// NewDatabase makes an empty database and returns its URL.
func (s *Server) NewDatabase(tb testing.TB) string {
	tb.Helper()
	name := fmt.Sprintf("test%d", s.databases.Add(1))
	if err := s.exec("CREATE DATABASE " + name); err != nil {
		tb.Fatal(err)
	}
	return s.url(name)
}

// Command prepares one of the server's own programs, such as pg_dump.
func (s *Server) Command(program string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(s.bin, program), args...)
}

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://tagplane@127.0.0.1:%d/%s?sslmode=disable", s.port, database)
}

func (s *Server) exec(statement string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.url("postgres"))
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// binFolder looks on PATH, and then where Debian keeps the server's programs.
func binFolder(tb testing.TB) string {
	tb.Helper()
	if _, err := exec.LookPath("initdb"); err != nil {
		if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
			return filepath.Dir(found[len(found)-1])
		}
	}
	// PATH may have links to only some of the programs.
	initdb, err := filepath.EvalSymlinks(process.Program(tb, "initdb"))
	if err != nil {
		tb.Fatal(err)
	}
	return filepath.Dir(initdb)
}
