package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/health/disks"
	"github.com/tagplane/tagplane/internal/node/host/hosttest"
)

// apiServer answers in memory, so that the tests can run on a simulated clock.
type apiServer struct {
	downUntil    time.Time
	reads        int
	healthWrites []time.Time
	// node is the last write of health, which reads give back.
	node []byte
}

func (s *apiServer) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.Method == http.MethodGet {
		s.reads++
	}
	if time.Now().Before(s.downUntil) {
		return nil, errors.New("unreachable")
	}
	if strings.HasSuffix(r.URL.Path, "/status") {
		s.healthWrites = append(s.healthWrites, time.Now())
		s.node, _ = io.ReadAll(r.Body)
	}
	body := cmp.Or(string(s.node), `{"metadata":{"name":"n"}}`)
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(body))}, nil
}

type slowCheck time.Duration

func (d slowCheck) Check(ctx context.Context, _ time.Time) health.Document {
	sleep(ctx, time.Duration(d))
	return health.Document{
		Verdict:      health.Fine(),
		Filesystems:  []health.Filesystem{{Path: "/\xff", SizeBytes: 1, UsedPercent: 50}},
		Certificates: []health.Certificate{{Path: "/chain", NotAfter: time.Unix(9, 0)}, {Path: "/chain", NotAfter: time.Unix(5, 0)}},
	}
}

func runFor(t *testing.T, d time.Duration, server *apiServer, check health.Check) *Agent {
	client, err := kube.New(&rest.Config{Host: "http://127.0.0.1", Transport: server})
	if err != nil {
		t.Fatal(err)
	}
	a := New(Options{
		Node: "n", Client: client, Keys: catalog.Default(), Host: hosttest.New(t, hosttest.CPU("vmx")).Host, Log: slog.New(slog.DiscardHandler),
		Monitor: &health.Monitor{Interval: 2 * time.Minute, Timeout: time.Hour, Checks: map[catalog.Domain]health.Check{catalog.Disks: check}},
	})
	ctx, cancel := context.WithTimeout(t.Context(), d)
	defer cancel()
	a.Run(ctx)
	return a
}

func TestCyclesAreSpreadAndOutlastAnOutage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &apiServer{downUntil: time.Now().Add(10 * time.Minute)}
		runFor(t, time.Hour, server, slowCheck(0))
		writes, gaps := server.healthWrites, map[time.Duration]bool{}
		if len(writes) < 20 || writes[0].Sub(server.downUntil) > 2*time.Minute || server.reads > len(writes)+45 {
			t.Fatalf("after %d reads, health was written at %v", server.reads, writes)
		}
		for i := 2; i < len(writes); i++ {
			gap := writes[i].Sub(writes[i-1])
			if gaps[gap] = true; gap < 108*time.Second || gap > 132*time.Second {
				t.Errorf("two cycles were %s apart", gap)
			}
		}
		if len(gaps) < 10 {
			t.Errorf("the gaps hardly differ: %v", gaps)
		}
	})
}

func TestAShutdownPublishesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &apiServer{}
		if runFor(t, time.Minute, server, slowCheck(10*time.Minute)); server.reads > 0 {
			t.Error("a check that was cut short was published")
		}
	})
}

// someDisks is the real check, but for what it finds.
type someDisks struct {
	health.Recaller
	found []health.Disk
}

func (c someDisks) Check(context.Context, time.Time) health.Document {
	return health.Document{Verdict: c.found[0].Verdict, Disks: c.found}
}

func TestAVanishedDiskOutlastsARestart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, check := &apiServer{}, disks.New(nil, disks.Defaults())
		found := []health.Disk{
			{Device: "/dev/sda", Serial: "A", Verdict: health.Verdict{Status: health.Failing}},
			{Device: "/dev/sdb", Serial: "B", Verdict: health.Fine()},
		}
		runFor(t, time.Minute, server, someDisks{check, found})
		found[1].Device = "/dev/sda"
		metrics := httptest.NewRecorder()
		runFor(t, 5*time.Minute, server, someDisks{check, found[1:]}).Handler().
			ServeHTTP(metrics, httptest.NewRequest(http.MethodGet, "/metrics", nil))
		if node := string(server.node); !strings.Contains(node, `"type":"DiskFailing","status":"True"`) || !strings.Contains(node, "vanished") {
			t.Errorf("the Node has %s", node)
		}
		if !strings.Contains(metrics.Body.String(), `disk_status{device="/dev/sda",status="failing"} 1`) {
			t.Errorf("the metrics are:\n%s", metrics.Body)
		}
	})
}

func TestEndpoints(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		handler := runFor(t, time.Minute, &apiServer{}, slowCheck(0)).Handler()
		get := func(path string) *httptest.ResponseRecorder {
			answer := httptest.NewRecorder()
			handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
			return answer
		}
		metrics := get("/metrics").Body.String()
		for _, want := range []string{
			`health_status{domain="disks",status="ok"} 1`, `health_status{domain="disks",status="failing"} 0`, "writes_total 2",
			`filesystem_used_ratio{path="/?"} 0.5`, `certificate_expiry_timestamp_seconds{path="/chain"} 5`,
			`label_info{key="autopilot.syself.com/machine-type",value="baremetal"} 1`,
		} {
			if !strings.Contains(metrics, "\ntagplane_agent_"+want+"\n") {
				t.Errorf("no %s in:\n%s", want, metrics)
			}
		}
		live := get("/healthz").Code
		time.Sleep(2 * time.Hour)
		if stuck := get("/healthz").Code; live != http.StatusOK || stuck != http.StatusServiceUnavailable {
			t.Errorf("/healthz gave %d, and %d once cycles had stopped", live, stuck)
		}
	})
}
