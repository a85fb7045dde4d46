package clientcmd

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

func TestWaitingOutlastsARestart(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if asked.Add(1) <= 5 { // as often as one call tries
			w.WriteHeader(http.StatusBadGateway)
		}
		fmt.Fprint(w, `{"status": "ready", "settled": true}`)
	}))
	defer proxy.Close()
	server, err := client.New(client.Config{Server: proxy.URL, Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	var stderr strings.Builder
	s := session{Console: &console.Console{Stderr: &stderr, Getenv: func(string) string { return "" }}, server: server}
	d, err := (&waiting{timeout: time.Minute}).until(t.Context(), s, &apitypes.Deployment{ID: "1", Name: "shop", Status: "provisioning"})
	if err != nil || !d.Settled || !strings.Contains(stderr.String(), "cannot reach the server") {
		t.Errorf("got %+v, %v, after %s", d, err, &stderr)
	}
}
