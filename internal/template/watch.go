package template

import (
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// Watch widens an exploration from what can change today's decision to what can
// change the possible places of machines that are chosen by their tags. An input
// that can bring one of Tags about is tried in full, and so is a number that is more
// than a size.
type Watch struct {
	// Tags are metadata tags. One without a value also stands for its key.
	Tags tag.Set
	// Paired names the resources of which it matters where two instances go.
	Paired []string
}

// watchTags notes the inputs that decide whether v holds a watched tag.
func (e *evaluator) watchTags(v expr.Value) {
	if e.options.watch == nil || len(e.options.watch.Tags) == 0 || len(v.Marks().Inputs()) == 0 {
		return
	}
	marks := v.OwnMarks()
	switch key, isPair := v.Lookup("key"); {
	case v.Kind() == expr.KindList:
		for i := range v.Items() {
			e.watchTags(v.Item(i))
		}
	case v.Kind() == expr.KindMap && isPair && key.IsScalar() && !e.options.watch.Tags.HasKey(key.Spelling()):
		marks = marks.Union(key.Marks())
	case v.Kind() == expr.KindMap && !isPair && v.Get("Key").IsNull():
		for i, key := range v.Keys() {
			if e.options.watch.Tags.HasKey(key) {
				marks = marks.Union(v.Item(i).Marks())
			}
		}
	default:
		marks = v.Marks()
	}
	e.watched = e.watched.Union(marks)
}

// needAmount is need for a value that only says how much room is taken.
func (e *evaluator) needAmount(v expr.Value, what, owner string) bool {
	before := e.reached
	known := e.need(v, what, owner)
	e.reached = before
	e.amounts = e.amounts.Union(v.Marks())
	return known
}

// needCount is needAmount if the count is an input as it stands and the instances
// are all alike: any two of them can then go wherever a request for two can.
func (e *evaluator) needCount(v expr.Value, r *resourceState, written *tree) bool {
	// With more instances, one may have a tag that none of these has.
	if tags := r.properties.get("tags"); tags != nil && tags.varies && e.options.watch != nil && len(e.options.watch.Tags) > 0 {
		e.watched = e.watched.Union(v.Marks())
	}
	isInput := len(written.references) == 1 && written.references[0].Whole && written.references[0].Root == expr.RootInput
	if !isInput || r.varies || r.kind != placement.Machine && r.kind != placement.Volume {
		return e.need(v, "the count", r.Name)
	}
	e.counting = e.counting.Union(v.Marks())
	return e.needAmount(v, "the count", r.Name)
}

// observeTags solves for the watched tags that an evaluation with the stand-in could hold.
func (d *derivation) observeTags(evaluation *Evaluation, watched tag.Set) {
	for i := range evaluation.Instances {
		for _, t := range evaluation.Instances[i].Tags {
			// The key goes alone too, since the value that would complete it may be a later choice.
			for _, text := range []string{t.Key, t.String()} {
				if key := (pattern{text: text}); strings.Contains(text, d.StandIn) && !d.patterns[key] {
					d.patterns[key] = true
					solve := d.solver(text)
					for _, w := range watched {
						solve(w.Key)
						solve(w.Key + ":" + w.Value)
					}
				}
			}
		}
	}
}

// shapes reports whether an input can change the possible places, or a watched tag.
func (ev *Evaluation) shapes(path string) bool {
	return slices.Contains(ev.ShapingInputs, path) || slices.Contains(ev.WatchedInputs, path)
}

// IsCount reports whether an input is, as it stands, the count of instances that are all alike.
func (ev *Evaluation) IsCount(path string) bool { return slices.Contains(ev.countingInputs, path) }

// smallCounts returns the counts up to one, or two where pairs matter, that an input
// takes and known lacks. Where its least is more than that, known has it.
func (x *explorer) smallCounts(in *Input, known []expr.Value) (values []expr.Value) {
	most := 1
	for _, name := range x.Watch.Paired {
		if i, found := x.template.indexOf[name]; found && x.template.resources[i].properties.get("count") != nil {
			most = 2
		}
	}
	for n := range most + 1 {
		v, _ := in.convert(expr.Number(float64(n)), false)
		if in.Accepts(v) && !slices.ContainsFunc(known, v.Equal) {
			values = append(values, v)
		}
	}
	return values
}
