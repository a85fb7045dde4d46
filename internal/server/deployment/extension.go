package deployment

import (
	"slices"

	"github.com/tagplane/tagplane/internal/client/apitypes"
)

type keyedExtension struct {
	Key  string `json:"key"`
	Days int64  `json:"days,omitempty"`
}

const keptExtensions = 20

// RepeatsExtension reports whether an extension has been granted before, and else remembers its key.
func (r *Record) RepeatsExtension(key string, days int64) (bool, error) {
	if key == "" {
		return false, nil
	}
	switch at := slices.IndexFunc(r.Extensions, func(e keyedExtension) bool { return e.Key == key }); {
	case at < 0:
		r.Extensions = latest(append(r.Extensions, keyedExtension{key, days}), keptExtensions)
		return false, nil
	case r.Extensions[at].Days != days:
		return false, apitypes.Conflict.Errorf("the idempotency key was used for another extension")
	}
	return true, nil
}
