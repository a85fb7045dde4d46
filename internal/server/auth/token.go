package auth

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// The prefixes of secrets, by which scanners find one that has leaked.
const (
	TokenPrefix   = "tpt_"
	SessionPrefix = "tps_"
)

// Token is what is known of a secret after it has been shown.
type Token struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Grants    Grants    `json:"grants"`
	CreatedBy string    `json:"createdBy"`
	CreatedAt time.Time `json:"createdAt"`
	ExpiresAt time.Time `json:"expiresAt"`
	RevokedAt time.Time `json:"revokedAt,omitzero"`
	// Suspended is set for a token of a backup, until the restored server is resumed.
	Suspended bool `json:"suspended,omitempty"`
}

// State says whether a token works.
type State string

// The states.
const (
	Active    State = "active"
	Expired   State = "expired"
	Revoked   State = "revoked"
	Suspended State = "suspended"
)

// State returns the token's state at a time.
func (t Token) State(now time.Time) State {
	switch {
	case !t.RevokedAt.IsZero():
		return Revoked
	case !now.Before(t.ExpiresAt):
		return Expired
	case t.Suspended:
		return Suspended
	}
	return Active
}

// NewSecret returns 260 random bits after a prefix.
func NewSecret(prefix string) string { return prefix + rand.Text() + rand.Text() }

// Hash is all that is stored of a secret. A slow hash would add nothing, since
// random secrets cannot be guessed.
func Hash(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}
