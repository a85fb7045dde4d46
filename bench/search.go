package main

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/reporttext"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/testkit/plain"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

var (
	python  = flag.String("python", "python3", "a Python `program` that has OR-Tools, for the table of searches")
	puzzles = flag.Int("puzzles", 9, "how many of each shape the table of searches has")
	seed    = flag.Uint64("seed", 1, "the seed of those")
	each    = flag.Bool("each", false, "say what each of those took")
)

//go:embed cpsat.py
var peerProgram string

// attempt is what one puzzle took.
type attempt struct {
	placed, complete bool
	place, simulate  time.Duration
	peer             peerAnswer
}

// peerAnswer is a line of cpsat.py's output.
type peerAnswer struct {
	Verdict string  `json:"verdict"` // placed, failed or unknown
	Seconds float64 `json:"seconds"`
}

func searchTable() error {
	shapes := slices.DeleteFunc(puzzleShapes(), func(s puzzleShape) bool { return !wanted("search " + s.name) })
	if len(shapes) == 0 {
		return nil
	}
	hasPeer := exec.Command(*python, "-c", "import ortools").Run() == nil
	if !hasPeer {
		fmt.Printf("\n%s has no OR-Tools, so CP-SAT is left out. Install conda-forge's ortools-python, and name its Python with -python.\n", *python)
	}
	header("Shape", "Machines", "Placed", "At the bound", "Place", "Slowest", "Simulate", "CP-SAT", "It gave up", "CP-SAT ÷ place", "CP-SAT ÷ simulate")
	for _, s := range shapes {
		if err := s.measure(hasPeer); err != nil {
			return fmt.Errorf("%s: %w", s.name, err)
		}
	}
	return nil
}

func (s puzzleShape) measure(hasPeer bool) error {
	var chosen []*puzzle
	var attempts []attempt
	for d := (dice{rand.New(rand.NewPCG(*seed, 0))}); len(chosen) < *puzzles; {
		p := s.make(d)
		a, needsSearch, err := p.attempt()
		if err != nil {
			return err
		}
		if needsSearch {
			chosen = append(chosen, p)
			attempts = append(attempts, a)
		}
	}
	if hasPeer {
		if err := askPeer(chosen, attempts); err != nil {
			return err
		}
	}
	middle := func(of func(int, attempt) float64) float64 {
		var values []float64
		for i, a := range attempts {
			values = append(values, of(i, a))
		}
		slices.Sort(values)
		return values[len(values)/2]
	}
	placed := 0
	stopped := 0
	slowest := time.Duration(0)
	for _, a := range attempts {
		if slowest = max(slowest, a.place); a.placed {
			placed++
		} else if !a.complete {
			stopped++
		}
	}
	peer := []string{"–", "–", "–", "–"}
	if hasPeer {
		peer = []string{
			duration(time.Duration(middle(func(_ int, a attempt) float64 { return a.peer.Seconds * 1e9 }))),
			fmt.Sprint(len(slices.DeleteFunc(slices.Clone(attempts), func(a attempt) bool { return a.peer.Verdict != "unknown" }))),
			times(middle(func(_ int, a attempt) float64 { return a.peer.Seconds / a.place.Seconds() })),
			times(middle(func(_ int, a attempt) float64 { return a.peer.Seconds / a.simulate.Seconds() })),
		}
	}
	row(append([]string{
		s.name, fmt.Sprint(middle(func(i int, _ attempt) float64 { return float64(len(chosen[i].Machines)) })),
		fmt.Sprintf("%d of %d", placed, len(attempts)), fmt.Sprint(stopped),
		duration(time.Duration(middle(func(_ int, a attempt) float64 { return float64(a.place) }))), duration(slowest),
		duration(time.Duration(middle(func(_ int, a attempt) float64 { return float64(a.simulate) }))),
	}, peer...)...)
	return nil
}

func times(ratio float64) string {
	if ratio < 10 {
		return fmt.Sprintf("%.1f×", ratio)
	}
	return words.Number(int(ratio)) + "×"
}

// askPeer fails if CP-SAT has another verdict.
func askPeer(chosen []*puzzle, attempts []attempt) error {
	cmd := exec.Command(*python, "-c", peerProgram)
	cmd.Stdin = bytes.NewReader(must(json.Marshal(chosen)))
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return err
	}
	answers := json.NewDecoder(bytes.NewReader(output))
	for i := range attempts {
		a := &attempts[i]
		if err := answers.Decode(&a.peer); err != nil {
			return err
		}
		if a.complete && a.peer.Verdict != "unknown" && a.placed != (a.peer.Verdict == "placed") {
			return fmt.Errorf("puzzle %d: placed is %v, but CP-SAT says %s", i, a.placed, a.peer.Verdict)
		}
	}
	return nil
}

// attempt measures nothing if first choices settle the puzzle.
func (p *puzzle) attempt() (a attempt, needsSearch bool, err error) {
	inventoryFile := inventory.File{Name: "estate.json", Data: must(json.Marshal(p.inventory()))}
	templateFile := source.File{Name: "request.yaml", Text: p.template()}
	load := func() (engine.Snapshot, *engine.Evaluated) {
		site := engine.NewSite(must(inventory.Parse(inventoryFile)))
		return site.Snapshot(), must(site.Evaluate(engine.Request{Template: must(template.Parse(templateFile))}))
	}
	snapshot, evaluated := load()
	req := placement.Request{Project: project, Resources: evaluated.Resources, Budget: placement.NewBudget(0)}
	if must(snapshot.Usage.Place(req)).Placed {
		return a, false, nil
	}
	var result *placement.Result
	a.place = fastest(func() {
		req.Budget = placement.NewBudget(placement.MaxSteps)
		result = must(snapshot.Usage.Place(req))
	})
	if *each {
		fmt.Fprintf(os.Stderr, "%d machines: placed %v, complete %v, %d steps, %s\n",
			len(p.Machines), result.Placed, result.Complete, placement.MaxSteps-req.Budget.Left(), duration(a.place))
	}
	a.placed = result.Placed
	a.complete = result.Complete
	if a.placed && len(p.Machines) < 100 { // checking takes cubic time
		err = plain.New(snapshot.Inventory).Check(req, result.Resources)
	}
	a.simulate = fastest(func() {
		snapshot, evaluated := load()
		document := report.Decided(must(engine.Decide(snapshot, evaluated, engine.Options{Explain: true})))
		must(0, reporttext.Write(io.Discard, document, reporttext.Options{Styles: console.Plain(), Width: 120}))
	})
	return a, true, err
}

// fastest is the best of three runs, as the peer gets, or of fewer that take a second.
func fastest(work func()) (best time.Duration) {
	for run := 0; run < 3 && best < time.Second; run++ {
		start := time.Now()
		used := processorTime()
		work()
		if elapsed := min(time.Since(start), processorTime()-used); run == 0 || elapsed < best {
			best = elapsed
		}
	}
	return best
}

// processorTime is less than the clock's on a busy machine.
func processorTime() time.Duration {
	var now unix.Timespec
	must(0, unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now))
	return time.Duration(now.Nano())
}

func (p *puzzle) inventory() *inventory.Inventory {
	const region = "vc/dc"
	inv := &inventory.Inventory{
		Accounts: []inventory.Account{{Meta: inventory.Meta{Name: "vc"}, Type: inventory.VSphere, Regions: []string{"dc"}}},
		Projects: []inventory.Project{{Meta: inventory.Meta{Name: project}}},
	}
	for i, c := range p.Computes {
		inv.Computes = append(inv.Computes, inventory.Compute{
			Meta: inventory.Meta{Name: computeName(i)}, Region: region, Capacity: inventory.Size{CPU: c.CPU, MemoryMB: 1024 * c.MemoryGB},
			Capabilities: inventory.Capabilities{Tags: tag.Set{{Key: "colour", Value: fmt.Sprint(c.Colour)}, {Key: "rack", Value: fmt.Sprint(c.Rack)}}},
		})
		if c.Zone == len(inv.Zones) {
			name := fmt.Sprint("z", c.Zone)
			inv.Zones = append(inv.Zones, inventory.Zone{Meta: inventory.Meta{Name: name}, Region: region})
			inv.Projects[0].Zones = append(inv.Projects[0].Zones, inventory.ProjectZone{Name: name})
		}
		inv.Zones[c.Zone].Computes = append(inv.Zones[c.Zone].Computes, computeName(i))
	}
	for i, s := range p.Datastores {
		next := inventory.Datastore{Meta: inventory.Meta{Name: fmt.Sprint("d", i)}, Region: region, FreeGB: &s.FreeGB}
		for _, c := range s.Computes {
			next.Computes = append(next.Computes, computeName(c))
		}
		inv.Datastores = append(inv.Datastores, next)
	}
	return inv
}

func (p *puzzle) template() []byte {
	text := []byte("resources:\n")
	members := map[int][]string{}
	for i, m := range p.Machines {
		var constraints []string
		if m.Not > 0 {
			constraints = append(constraints, fmt.Sprintf(`{tag: "!colour:%d"}`, m.Not))
		}
		if m.Apart > 0 {
			constraints = append(constraints, fmt.Sprintf("{apart: {by: rack, group: g%d}}", m.Apart))
		}
		members[m.Group] = append(members[m.Group], fmt.Sprintf(`"${resource.m%03d.id}"`, i))
		const format = "  m%03d: {type: Cloud.Machine, properties: {cpuCount: %d, totalMemoryMB: %d, storage: {bootDiskCapacityInGB: %d}, constraints: [%s]}}\n"
		text = fmt.Appendf(text, format, i, m.CPU, 1024*m.MemoryGB, m.DiskGB, strings.Join(constraints, ", "))
	}
	for group := 1; members[group] != nil; group++ {
		text = fmt.Appendf(text, "  lb%03d: {type: Cloud.LoadBalancer, properties: {instances: [%s]}}\n", group, strings.Join(members[group], ", "))
	}
	return text
}
