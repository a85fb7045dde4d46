package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/placement"
)

// The graph's measures, in pixels.
const (
	boxWidth, boxHeight = 184, 50
	gapX, gapY          = 64, 12
	margin              = 28 // room for a link between two boxes of a column
	maxBoxes            = 90
)

// graph has a box for each resource: networks on the left, machines in the
// middle, and what is attached to them on the right.
type graph struct {
	Width, Height int
	Boxes         []*box
	Links         []link
}

type box struct {
	Name, Kind string
	Status     placement.Status
	X, Y       int

	column, instances int
	places            []string
	neighbours        []*box
}

type link struct{ Path, Title string }

// Label is the resource's name with its number of instances.
func (b *box) Label() string {
	if b.instances > 1 {
		return shorten(b.Name, 14) + " ×" + words.Number(b.instances)
	}
	return shorten(b.Name, 18)
}

// Place says what the resource is and where it goes.
func (b *box) Place() string {
	switch {
	case b.Status == heldBack:
		return b.Kind + " · " + string(heldBack)
	case len(b.places) == 0:
		return b.Kind
	case len(b.places) == 1:
		return shorten(b.Kind+" · "+b.places[0], 28)
	}
	return b.Kind + " · " + words.Count(len(b.places), "place")
}

// columnOf puts machines between what leads to them and what they use.
func columnOf(kind placement.Kind) int {
	switch {
	case kind == placement.Network, kind.Connects(placement.Machine):
		return 0
	case kind == placement.Machine, kind == placement.Kubernetes:
		return 1
	}
	return 2
}

// newGraph returns nil if a picture would say nothing, or could not be read.
func newGraph(doc *report.Document) *graph {
	g := &graph{}
	byName := map[string]*box{}
	for i, r := range doc.Resources {
		name := report.BaseName(r.Name)
		b := byName[name]
		if b == nil {
			b = &box{Name: name, Status: r.Status, Kind: r.Type.Kind().Label(), column: columnOf(r.Type.Kind())}
			byName[name] = b
			g.Boxes = append(g.Boxes, b)
		}
		if b.instances++; r.Status == placement.Failed {
			b.Status = shownStatus(doc, &doc.Resources[i])
		}
		place := cmp.Or(r.Named(r.Type.Kind().List()), r.Zone)
		if place != "" && !slices.Contains(b.places, place) {
			b.places = append(b.places, place)
		}
	}
	if len(g.Boxes) < 2 || len(g.Boxes) > maxBoxes {
		return nil
	}
	for _, r := range doc.Resources {
		for _, other := range r.Links {
			a := byName[report.BaseName(r.Name)]
			b := byName[report.BaseName(other)]
			if b != nil && a != b && !slices.Contains(a.neighbours, b) {
				a.neighbours = append(a.neighbours, b)
				b.neighbours = append(b.neighbours, a)
			}
		}
	}
	g.arrange()
	g.connect()
	return g
}

// arrange centres each column, and orders the outer ones by where their
// machines are, so that few links cross.
func (g *graph) arrange() {
	var columns [3][]*box
	for _, b := range g.Boxes {
		columns[b.column] = append(columns[b.column], b)
		g.Height = max(g.Height, len(columns[b.column])*(boxHeight+gapY))
	}
	pull := func(b *box) float64 {
		sum := 0
		for _, other := range b.neighbours {
			sum += slices.Index(columns[1], other)
		}
		return float64(sum) / float64(max(len(b.neighbours), 1))
	}
	x := margin
	for i, column := range columns {
		if i != 1 {
			slices.SortStableFunc(column, func(a, b *box) int { return cmp.Compare(pull(a), pull(b)) })
		}
		top := (g.Height - len(column)*(boxHeight+gapY) + gapY) / 2
		for row, b := range column {
			b.X = x
			b.Y = top + row*(boxHeight+gapY)
		}
		if len(column) > 0 {
			x += boxWidth + gapX
		}
	}
	g.Width = x - gapX + margin
}

func (g *graph) connect() {
	for _, a := range g.Boxes {
		for _, b := range a.neighbours {
			if cmp.Or(a.X-b.X, a.Y-b.Y) > 0 {
				continue
			}
			y1 := a.Y + boxHeight/2
			y2 := b.Y + boxHeight/2
			x1 := a.X + boxWidth
			bend := (x1 + b.X) / 2
			if a.X == b.X {
				x1 = a.X
				bend = a.X - margin
			}
			g.Links = append(g.Links, link{fmt.Sprintf("M%d %d C%d %d %d %d %d %d", x1, y1, bend, y1, bend, y2, b.X, y2), a.Name + " and " + b.Name})
		}
	}
}
