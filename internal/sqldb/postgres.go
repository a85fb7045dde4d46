package sqldb

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const postgresConnections = 16

// OpenPostgres connects to the database at a postgres:// URL.
func OpenPostgres(ctx context.Context, url string) (*DB, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil {
		// The cause may quote the URL, and with it a password.
		return nil, errors.New("the database URL cannot be read; write postgres://USER@HOST:PORT/DATABASE, " +
			"percent-encode the password, and check its parameters and the files that they name")
	}
	if config.ConnectTimeout == 0 {
		config.ConnectTimeout = 10 * time.Second
	}
	pool := stdlib.OpenDB(*config, stdlib.OptionAfterConnect(limitIdleTransactions))
	pool.SetMaxOpenConns(postgresConnections)
	pool.SetMaxIdleConns(postgresConnections)
	pool.SetConnMaxLifetime(time.Hour)
	name := fmt.Sprintf("postgres://%s:%d/%s", config.Host, config.Port, config.Database)
	db := &DB{dialect: Postgres, name: name, writer: pool, reader: pool}
	if err := db.Ping(ctx); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

// limitIdleTransactions keeps a replica that is cut off in the middle of a
// transaction from holding its locks for good, unless the database has a limit.
func limitIdleTransactions(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `SELECT set_config('idle_in_transaction_session_timeout', '1min', false)
		WHERE current_setting('idle_in_transaction_session_timeout') = '0'`, pgx.QueryExecModeSimpleProtocol)
	return err
}

// IsUnavailable reports whether an error from any query means that the database
// is out of reach or shutting down, so that the request may be tried again.
func IsUnavailable(err error) bool {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// The classes are connection exceptions, and an operator's intervention.
		return errors.Is(err, errUnavailable) || strings.HasPrefix(refusal.Code, "08") || strings.HasPrefix(refusal.Code, "57P")
	}
	_, unconnected := errors.AsType[*pgconn.ConnectError](err)
	_, cutOff := errors.AsType[*net.OpError](err)
	return unconnected || cutOff || errors.Is(err, errUnavailable) || errors.Is(err, driver.ErrBadConn) ||
		errors.Is(err, io.ErrUnexpectedEOF)
}
