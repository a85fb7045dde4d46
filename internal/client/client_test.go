package client_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tagplane/tagplane/internal/client"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

func TestALostAnswerIsAskedForAgainOnlyWhereThatIsSafe(t *testing.T) {
	keys := make(chan string, 16)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if keys <- r.Header.Get("Idempotency-Key"); len(keys) == 1 {
			w.WriteHeader(http.StatusGatewayTimeout)
		}
		fmt.Fprint(w, "{}")
	}))
	defer proxy.Close()
	c, err := client.New(client.Config{Server: proxy.URL, Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Deploy(t.Context(), apitypes.Order{}); err != nil || len(keys) != 2 {
		t.Fatalf("deploying took %d requests: %v", len(keys), err)
	}
	if first, second := <-keys, <-keys; first == "" || first != second {
		t.Errorf("the keys were %q and %q", first, second)
	}
	if _, err := c.CreateToken(t.Context(), apitypes.TokenRequest{}); err == nil || len(keys) != 1 {
		t.Errorf("creating a token took %d requests: %v", len(keys), err)
	}
}
