package guard

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
)

// What a real API server and scheduler make of the taints is tested in e2e/nodes.

const disk = "DiskFailing"

var (
	keys   = catalog.Default()
	tenth  = Policy{Conditions: []string{disk}, For: 5 * time.Minute, Cap: Cap{10, true}}
	ours   = kube.Taint{Key: TaintPrefix + disk, Effect: noSchedule}
	theirs = kube.Taint{Key: TaintPrefix + disk, Effect: "NoExecute"}
)

// sick returns a Node whose condition has had a status for some time, and was confirmed some time ago.
func sick(name string, status metav1.ConditionStatus, lasted, age time.Duration, taints ...kube.Taint) kube.Node {
	n := kube.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: kube.NodeSpec{Taints: taints}}
	if status != "" {
		n.Status.Conditions = []kube.Condition{{
			Type: disk, Status: status,
			LastTransitionTime: metav1.NewTime(time.Now().Add(-lasted)), LastHeartbeatTime: metav1.NewTime(time.Now().Add(-age)),
		}}
	}
	return n
}

func reporting(n kube.Node, domain catalog.Domain, interval time.Duration) kube.Node {
	n.Annotations = map[string]string{keys.Annotation(domain): fmt.Sprintf(`{"version":1,"status":"ok","checkedAt":%q,"intervalSeconds":%v}`,
		time.Now().Format(time.RFC3339), interval.Seconds())}
	return n
}

func TestOneNode(t *testing.T) {
	const minute = time.Minute
	for name, c := range map[string]struct {
		node kube.Node
		want string
	}{
		"failing for long enough":      {sick("n", "True", 5*minute, minute), "taint"},
		"failing lately":               {sick("n", "True", 4*minute, minute), ""},
		"failing, but stale":           {sick("n", "True", 60*minute, 7*minute), ""},
		"fresh for a slow agent":       {reporting(sick("n", "True", 60*minute, 7*minute), catalog.Disks, 10*minute), "taint"},
		"stale for a quick one":        {reporting(sick("n", "True", 60*minute, minute), catalog.Disks, time.Second), ""},
		"unknown":                      {sick("n", "Unknown", 60*minute, 0), ""},
		"still failing":                {sick("n", "True", minute, 0, ours), ""},
		"unknown since its taint":      {sick("n", "Unknown", 60*minute, 0, ours), ""},
		"repaired":                     {sick("n", "False", 0, 0, ours, theirs), "lift"},
		"repaired, but stale":          {sick("n", "False", 60*minute, 7*minute, ours), ""},
		"another's taint":              {sick("n", "False", 0, 0, theirs), ""},
		"no condition and no agent":    {sick("n", "", 0, 0, ours), ""},
		"the condition was wiped":      {reporting(sick("n", "", 0, 0, ours), catalog.Disks, minute), ""},
		"the check was switched off":   {reporting(sick("n", "", 0, 0, ours), catalog.Certs, minute), "lift"},
		"a condition no longer chosen": {sick("n", "False", 0, 0, kube.Taint{Key: TaintPrefix + "Other", Effect: noSchedule}), "lift"},
	} {
		got := ""
		for _, change := range tenth.plan(map[string]*node{"n": newNode(&c.node, keys, tenth.Conditions)}, time.Now()).Changes {
			got = strings.Repeat("taint", len(change.Taint)) + strings.Repeat("lift", len(change.Lift))
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestCaps(t *testing.T) {
	for text, want := range map[string]int{"10%": 2, "1%": 1, "100%": 29, "3": 3, "0": 0, "101%": 0, "0.1": 0, "": 0} {
		if limit, err := ParseCap(text); (err != nil) != (want == 0) || limit.of(29) != want {
			t.Errorf("%q: got %d of 29, %v", text, limit.of(29), err)
		}
	}
}

// cluster answers in memory, so that the tests can run on a simulated clock.
type cluster struct {
	sync.Mutex
	nodes    map[string]kube.Node
	history  []kube.Node
	requests map[string]int
	// forgotten is the oldest version that can be watched, and lostAnswers how many writes land unanswered.
	forgotten, lostAnswers int
	// heartbeats is how many writes come just after a report of their node.
	heartbeats int
}

func (c *cluster) put(n kube.Node) kube.Node {
	n.ResourceVersion = strconv.Itoa(len(c.history) + 1)
	c.nodes[n.Name] = n
	c.history = append(c.history, n)
	return n
}

func (c *cluster) set(name string, status metav1.ConditionStatus, lasted time.Duration) {
	c.Lock()
	defer c.Unlock()
	c.put(sick(name, status, lasted, 0, c.nodes[name].Spec.Taints...))
}

func (c *cluster) tainted() (names []string) {
	c.Lock()
	defer c.Unlock()
	for name, n := range c.nodes {
		if len(TaintedFor(n.Spec.Taints)) > 0 {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

func (c *cluster) RoundTrip(r *http.Request) (*http.Response, error) {
	c.Lock()
	defer c.Unlock()
	answer := func(code int, body any) (*http.Response, error) {
		data, err := json.Marshal(body)
		return &http.Response{StatusCode: code, Body: io.NopCloser(strings.NewReader(string(data)))}, err
	}
	kind := r.Method + r.URL.Query().Get("watch")
	switch c.requests[kind]++; kind {
	case "GET":
		var items []kube.Node
		for _, n := range c.nodes {
			items = append(items, n)
		}
		return answer(http.StatusOK, map[string]any{"metadata": metav1.ListMeta{ResourceVersion: strconv.Itoa(len(c.history))}, "items": items})
	case "GETtrue":
		from, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion"))
		if from < c.forgotten {
			return answer(http.StatusOK, map[string]any{"type": "ERROR", "object": metav1.Status{Code: http.StatusGone, Reason: metav1.StatusReasonExpired}})
		}
		reader, writer := io.Pipe()
		go c.stream(r.Context(), writer, from)
		return &http.Response{StatusCode: http.StatusOK, Body: reader}, nil
	case "PATCH":
		var patch kube.Node
		n := c.nodes[path.Base(r.URL.Path)]
		if c.heartbeats > 0 {
			c.heartbeats--
			n = c.put(n)
		}
		if err := json.NewDecoder(r.Body).Decode(&patch); err != nil || patch.ResourceVersion != n.ResourceVersion {
			return answer(http.StatusConflict, err)
		}
		n.Spec = patch.Spec
		if n = c.put(n); c.lostAnswers > 0 {
			c.lostAnswers--
			return nil, io.ErrUnexpectedEOF
		}
		return answer(http.StatusOK, n)
	}
	return answer(http.StatusCreated, struct{}{})
}

// stream lags by up to five seconds, and ends after a minute.
func (c *cluster) stream(ctx context.Context, writer *io.PipeWriter, from int) {
	defer writer.Close()
	for range 12 {
		select {
		case <-ctx.Done():
			return
		case <-time.After(5 * time.Second):
		}
		c.Lock()
		news, forgotten := c.history[from:], from < c.forgotten
		c.Unlock()
		if forgotten {
			return
		}
		for _, n := range news {
			_ = json.NewEncoder(writer).Encode(map[string]any{"type": "MODIFIED", "object": n})
		}
		from += len(news)
	}
}

func start(t *testing.T, size int) (*cluster, *Guard) {
	c := &cluster{nodes: map[string]kube.Node{}, requests: map[string]int{}}
	for i := range size {
		c.put(sick(fmt.Sprint("n", i), "False", time.Hour, 0))
	}
	client, err := kube.New(&rest.Config{Host: "http://127.0.0.1", Transport: c})
	if err != nil {
		t.Fatal(err)
	}
	return c, &Guard{Policy: tenth, Client: client, Keys: keys, Log: slog.New(slog.DiscardHandler), Now: time.Now}
}

func run(t *testing.T, g *Guard) {
	go func() {
		if err := g.Run(t.Context()); err != nil {
			t.Error(err)
		}
	}()
	synctest.Wait()
}

func TestTheCapHoldsThroughLostAnswersAndALaggingWatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, g := start(t, 20)
		c.lostAnswers = 1
		run(t, g)
		after := func(wait time.Duration, want ...string) {
			t.Helper()
			for range wait / time.Second {
				if time.Sleep(time.Second); len(c.tainted()) > 2 {
					t.Fatalf("%v are tainted", c.tainted())
				}
			}
			if got := c.tainted(); !slices.Equal(got, want) {
				t.Fatalf("%v are tainted, want %v", got, want)
			}
		}
		c.set("n3", "True", 4*time.Minute)
		c.set("n2", "True", 4*time.Minute-time.Second)
		c.set("n1", "True", 4*time.Minute-2*time.Second)
		after(55 * time.Second)
		after(20*time.Second, "n2", "n3")

		c.set("n3", "False", 0)
		after(15*time.Second, "n1", "n2")

		c.set("n1", "False", 0)
		c.Lock()
		c.forgotten = len(c.history)
		c.Unlock()
		after(30*time.Second, "n2")
		if c.Lock(); c.requests["GET"] != 2 {
			t.Errorf("one forgotten version cost these requests: %v", c.requests)
		}
		c.Unlock()
	})
}

func TestFiveThousandNodesAreWatchedAndNotPolled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, g := start(t, 5000)
		run(t, g)
		for i := range 600 {
			c.set(fmt.Sprint("n", i), "True", time.Hour)
		}
		time.Sleep(150 * time.Second)
		tainted := len(c.tainted())
		c.Lock()
		defer c.Unlock()
		if tainted != 500 || c.requests["GET"] != 1 || c.requests["GETtrue"] > 3 || c.requests["PATCH"] != 500 || c.requests["POST"] != 501 {
			t.Errorf("%d nodes were tainted, with these requests: %v", tainted, c.requests)
		}
	})
}

func TestOnceUsesThePlaceThatItFrees(t *testing.T) {
	c, g := start(t, 3)
	c.put(sick("n0", "False", 0, 0, theirs, ours))
	c.set("n1", "True", time.Hour)
	c.set("n2", "True", 2*time.Hour)
	c.heartbeats = 1
	for _, do := range []func(context.Context) (Plan, error){g.Preview, g.Once} {
		if c.requests["PATCH"] > 0 {
			t.Error("a preview wrote")
		}
		if plan, err := do(t.Context()); err != nil || len(plan.Changes) != 2 || len(plan.HeldBack) != 1 || plan.HeldBack[0].Node != "n1" {
			t.Errorf("got %+v, %v", plan, err)
		}
	}
	if got := c.tainted(); !slices.Equal(got, []string{"n2"}) || !slices.Equal(c.nodes["n0"].Spec.Taints, []kube.Taint{theirs}) {
		t.Errorf("%v are tainted, and n0 has %v", got, c.nodes["n0"].Spec.Taints)
	}
}
