// Package seal encrypts what the server must store but nobody may read.
package seal

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/tagplane/tagplane/internal/source"
)

// version is the first byte of what Seal returns.
const version = 1

const minSecretLength = 32

// Key seals and fingerprints. All replicas need the same one.
type Key struct {
	// The keys are behind functions so that printing a Key shows nothing.
	cipher func() cipher.AEAD
	mac    func() []byte
}

// NewKey derives a key from random text, such as `openssl rand -hex 32` prints.
func NewKey(secret string) (*Key, error) {
	secret = strings.TrimSpace(secret)
	if len(secret) < minSecretLength {
		return nil, fmt.Errorf("the secret key needs at least %d random characters; `openssl rand -hex 32` makes one",
			minSecretLength)
	}
	keys, err := hkdf.Key(sha256.New, []byte(secret), nil, "tagplane seal", 64)
	if err != nil {
		return nil, err
	}
	block, err := aes.NewCipher(keys[:32])
	if err != nil {
		return nil, err
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	return &Key{func() cipher.AEAD { return aead }, func() []byte { return keys[32:] }}, err
}

// LoadKey reads the key in a file. If there is no such file it makes one that
// only the user can read.
func LoadKey(path string) (*Key, error) {
	if _, err := os.Lstat(path); errors.Is(err, os.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, err
		}
	}
	file, err := source.Read(path, nil, source.Limit{Kind: "a key", MiB: 1})
	if err != nil {
		return nil, err
	}
	key, err := NewKey(string(file.Text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return key, nil
}

// create links a finished file into place, so that it is never seen half
// written and never replaces one that another process has just made.
func create(path string) error {
	staged, err := os.CreateTemp(filepath.Dir(path), "key-*")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	_, err = staged.WriteString(rand.Text() + rand.Text() + "\n")
	if err := errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return err
	}
	if err := os.Link(staged.Name(), path); !errors.Is(err, os.ErrExist) {
		return err
	}
	return nil
}

// Seal encrypts plain with AES-256-GCM. It opens only for the same owner, so
// it cannot be moved to another row.
func (k *Key) Seal(plain []byte, owner string) []byte {
	return k.cipher().Seal([]byte{version}, nil, plain, []byte(owner))
}

// Open undoes Seal.
func (k *Key) Open(sealed []byte, owner string) ([]byte, error) {
	if len(sealed) > 0 && sealed[0] > version {
		return nil, errors.New("it was encrypted by a newer tagplane")
	}
	plain, err := k.cipher().Open(nil, nil, sealed[min(1, len(sealed)):], []byte(owner))
	if err != nil {
		return nil, errors.New("it was encrypted with another secret key; every replica needs the same one")
	}
	return plain, nil
}

// Fingerprint identifies data. Unlike a plain hash, it lets nobody without the
// key try guesses at a password in the data.
func (k *Key) Fingerprint(data []byte) string {
	mac := hmac.New(sha256.New, k.mac())
	mac.Write(data)
	return hex.EncodeToString(mac.Sum(nil))
}
