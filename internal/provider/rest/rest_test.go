package rest

import (
	"errors"
	"net/http"
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
)

func TestOnlyTheCloudSaysThatAResourceIsGone(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusGone} {
		for message, gone := range map[string]bool{"": false, "no such instance": true} {
			if err := mark(&Error{Status: status, Message: message}); errors.Is(err, provider.ErrGone) != gone {
				t.Errorf("%v: gone should be %t", err, gone)
			}
		}
	}
}
