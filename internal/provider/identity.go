package provider

import (
	"cmp"
	"context"
	"strings"
)

// Identifier asks a cloud which one it is.
type Identifier interface {
	// Identify says what the account's endpoint and credentials lead to now. A
	// cloud that has no id, or does not show it to these credentials, leaves the
	// ID empty; one that cannot be reached is an error.
	Identify(ctx context.Context) (Identity, error)
}

// Identity tells one cloud from another. An account's name cannot: its endpoint
// and credentials may change, and then all that was there seems to be gone.
// The zero Identity is that of a record which has none.
type Identity struct {
	// ID is the cloud's own, after its kind: "AWS account 123456789012".
	ID string `json:"id,omitempty"`
	// Endpoint is the host that answered, or empty for the vendor's default.
	Endpoint string `json:"endpoint,omitempty"`
}

// String names the cloud, for a message.
func (i Identity) String() string {
	name := cmp.Or(i.ID, "an unidentified cloud")
	if i.Endpoint == "" {
		return name
	}
	return name + " at " + i.Endpoint
}

// Match is how two identities compare.
type Match int

const (
	// MaybeSameCloud means that an ID is unknown, or that one ID answers at two
	// endpoints, as does a renamed vCenter but also its clone. What is found there
	// by its own id can be trusted; what is missing there proves nothing.
	MaybeSameCloud Match = iota
	// SameCloud means that what is missing there is gone.
	SameCloud
	// OtherCloud means that nothing there is what was recorded.
	OtherCloud
)

// Compare says whether two identities are one cloud's.
func (i Identity) Compare(other Identity) Match {
	switch {
	case i.ID == "" || other.ID == "":
		return MaybeSameCloud
	case i.ID != other.ID:
		return OtherCloud
	case i.Endpoint != other.Endpoint:
		return MaybeSameCloud
	}
	return SameCloud
}

// NewIdentity returns the identity of a cloud of some kind, such as "AWS
// account". The id and the endpoint may be empty.
func NewIdentity(kind, id, endpoint string) Identity {
	var identity Identity
	if id != "" {
		identity.ID = kind + " " + strings.ToLower(id)
	}
	if address, err := Address("endpoint", endpoint); err == nil {
		identity.Endpoint = strings.TrimSuffix(strings.ToLower(address.Host), ":443")
	}
	return identity
}
