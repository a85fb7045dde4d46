package server

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// keyFile is the name of the secret key in a data folder.
const keyFile = "secret.key"

// keyForgotten is stored in place of the key's check, until a start takes a new key.
const keyForgotten = "forgotten"

const keyAdvice = "put back the key that this database was used with, as " + keyFile + " in the data folder or in TAGPLANE_SECRET_KEY. " +
	"If it is lost, run `tagplane database forget-key`"

// admitKey returns the key if it is the database's. Without one it reads the
// file at path, which it makes only for a database that has had no key.
func admitKey(ctx context.Context, db *store.Store, key *seal.Key, path string) (*seal.Key, error) {
	err := db.Write(ctx, func(tx *store.Tx) error {
		stored, err := tx.LockServer(ctx)
		if err != nil {
			return err
		}
		if key == nil {
			if key, err = loadKey(ctx, tx, stored, path); err != nil {
				return err
			}
		}
		check := key.Fingerprint([]byte("key check"))
		fits := stored == check || stored == keyForgotten
		if stored == "" {
			if fits, err = opensWhatIsStored(ctx, tx, key); err != nil {
				return err
			}
		}
		if !fits {
			return errors.New("the secret key is not this database's: " + keyAdvice)
		}
		return tx.SetKeyCheck(ctx, check)
	})
	return key, err
}

func loadKey(ctx context.Context, tx *store.Tx, storedCheck, path string) (*seal.Key, error) {
	head, err := tx.Head(ctx)
	if err != nil {
		return nil, err
	}
	hadKey := storedCheck != keyForgotten && (storedCheck != "" || head.Seq > 0)
	if _, err := os.Lstat(path); hadKey && errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s is missing: %s", path, keyAdvice)
	}
	return seal.LoadKey(path)
}

// opensWhatIsStored tries a key on a database that has no check yet.
func opensWhatIsStored(ctx context.Context, tx *store.Tx, key *seal.Key) (bool, error) {
	id, sealed, err := tx.AnySealed(ctx)
	if errors.Is(err, sqldb.ErrNotFound) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	_, err = key.Open(sealed, id)
	return err == nil, nil
}

// ForgetKey lets the next start take any key. What the old one encrypted stays unreadable.
func ForgetKey(ctx context.Context, db *store.Store) error {
	return db.Write(ctx, func(tx *store.Tx) error { return tx.SetKeyCheck(ctx, keyForgotten) })
}
