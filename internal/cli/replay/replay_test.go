package replay_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/tagplane/tagplane/internal/cli/replay"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func newSession(tb testing.TB) *replay.Session {
	tb.Helper()
	inv, err := inventory.Parse(inventory.File{Data: []byte(`
accounts: [{name: vc, type: vsphere, regions: [dc]}]
computes: [{name: c, region: vc/dc, tags: [ssd], capacity: {cpu: 4}}]
zones: [{name: z, region: vc/dc}]
flavors: [{name: huge, region: vc/dc, cpu: 64}]
projects: [{name: p, zones: [z]}]`)})
	if err != nil {
		tb.Fatal(err)
	}
	return replay.NewSession(placement.NewIndex(inv).NewUsage())
}

func TestEachRequestSeesThoseBefore(t *testing.T) {
	const requests = "\uFEFF" + `{"id":"a","count":2,"cpu":"2"}` + "\r\n\n# a note\r  // another\r\uFEFF" + `{"id":"b","cpu":1}
{"release":"b"}
{"release":"a"}
{"id":"a","flavor":"huge"}
{"id":"b\"","flavor":"huge","cpu":4,"constraints":[{"anyOf":["ssd","nvme"]}]}`
	const want = `{"id":"a","status":"placed","zone":"z","compute":"c"}
{"id":"b","status":"failed"}
{"id":"a","status":"failed"}
{"id":"b\"","status":"placed","zone":"z","compute":"c"}
`
	var out strings.Builder
	s := newSession(t)
	if err := s.Run("r", strings.NewReader(requests), &out); err != nil || out.String() != want || s.Summary != (replay.Summary{Placed: 2, Failed: 2, Released: 1}) {
		t.Errorf("got %v, %+v:\n%s", err, s.Summary, &out)
	}
}

func TestABadLineKeepsTheAnswersBeforeIt(t *testing.T) {
	for line, want := range map[string]string{
		`{"id":"a"}`:                      `r:2:7: the id "a" is in use`,
		`{"release":"b"}`:                 `r:2:12: "b" cannot be released`,
		`{"release":"a","cpu":1}`:         "a release stands alone",
		`{"cpu":1}`:                       `r:2:1: a line needs an "id"`,
		`{"id":"b","cpus":1}`:             `r:2:11: a request has no field "cpus"; did you mean "cpu"?`,
		`{"id":"b","count":10001}`:        "the limit of 10,000",
		`{"id":"b","gpu":-1}`:             "r:2:17: gpu must be a whole number",
		`{"id":"b","project":"q"}`:        `r:2:21: no project is named "q"`,
		`{"id":"b","constraints":[":a"]}`: "r:2:26: \":a\" is not a constraint",
		`{"id":"b",}`:                     "r:2:11: this is not JSON",
		`[]`:                              "one JSON object a line",
		strings.Repeat("x", 2<<20):        "r:2:1: the line is over the limit of 1 MiB",
	} {
		var out strings.Builder
		err := newSession(t).Run("r", strings.NewReader(`{"id":"a"}`+"\n"+line), &out)
		if !strings.Contains(fmt.Sprint(err), want) || strings.Count(out.String(), "\n") != 1 {
			t.Errorf("%.40s: got %v after %q, want %s", line, err, out.String(), want)
		}
	}
}

func TestAnswersArriveBeforeTheInputEnds(t *testing.T) {
	powerShell := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	for _, format := range []encoding.Encoding{encoding.Nop, powerShell} {
		in, requests := io.Pipe()
		answers, out := io.Pipe()
		s, done := newSession(t), make(chan error)
		go func() { done <- s.Run("r", in, out) }()
		writer, reader := format.NewEncoder().Writer(requests), bufio.NewReader(answers)
		for i, ending := range []string{"\r\n", "\r", "\n"} {
			fmt.Fprintf(writer, `{"id":"é%d"}%s`, i, ending)
			if answer, _ := reader.ReadString('\n'); !strings.HasPrefix(answer, fmt.Sprintf(`{"id":"é%d","status":"placed"`, i)) {
				t.Errorf("%v: got %q", format, answer)
			}
		}
		requests.Close()
		if err := <-done; err != nil {
			t.Error(err)
		}
	}
}

func FuzzAnswer(f *testing.F) {
	f.Add([]byte(`{"id":"a","count":2,"cpu":1,"constraints":["!a:soft",{"exists":"b","not":true}]}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if answer, err := newSession(t).Answer(nil, line); err == nil && len(answer) > 0 && !json.Valid(answer) {
			t.Errorf("answered %s", answer)
		}
	})
}
