package packing

// simplex is a linear program to which columns are added as it is solved: to
// minimize a cost, with each row's sum at its bound. It keeps the inverse of its
// basis whole, which suits some hundreds of rows.
//
// Nothing rests on its accuracy. It only proposes prices, which are then checked.
type simplex struct {
	inverse [][]float64
	// basis is the column that each row has, and value how much of it is taken.
	basis  []*column
	value  []float64
	duals  []float64
	change []float64
}

type column struct {
	cost    float64
	entries []entry
	// fillings are those that it sums, if it is a block's.
	fillings []filling
}

type entry struct {
	row    int
	amount float64
}

// epsilon is what the simplex method takes for nothing.
const epsilon = 1e-7

// newSimplex starts from one column for each row, which has 1 there and that cost.
func newSimplex(bounds, costs []float64) (*simplex, []*column) {
	rows := len(bounds)
	s := &simplex{value: make([]float64, rows), duals: costs, change: make([]float64, rows)}
	cells := make([]float64, rows*rows)
	for i, bound := range bounds {
		s.inverse = append(s.inverse, cells[i*rows:][:rows])
		s.inverse[i][i] = 1
		s.basis = append(s.basis, &column{cost: costs[i], entries: []entry{{i, 1}}})
		// Bounds that differ a little keep the method from stalling on ties.
		s.value[i] = bound + float64(1e-6*float64(1+i*37%101)/101)*(1-2*costs[i])
	}
	return s, append([]*column(nil), s.basis...)
}

// gain is how much one more of a column would lessen the cost.
func (s *simplex) gain(c *column) float64 {
	gain := -c.cost
	for _, e := range c.entries {
		gain += float64(s.duals[e.row] * e.amount)
	}
	return gain
}

func (s *simplex) cost() (cost float64) {
	for i, c := range s.basis {
		cost += float64(c.cost * s.value[i])
	}
	return cost
}

// enter takes a column that gains into the basis. It reports false if rounding
// has left it no row to take.
func (s *simplex) enter(c *column, budget *Budget) bool {
	budget.Spend(len(s.basis) * (2 + len(c.entries)) / 4)
	leaving := None
	most := 0.0
	for i, row := range s.inverse {
		change := 0.0
		for _, e := range c.entries {
			change += float64(row[e.row] * e.amount)
		}
		if s.change[i] = change; change > epsilon && (leaving == None || s.value[i] < most*change) {
			leaving = i
			most = max(s.value[i], 0) / change
		}
	}
	if leaving == None {
		return false
	}
	gain := s.gain(c)
	pivot := s.inverse[leaving]
	scale := 1 / s.change[leaving]
	for j := range pivot {
		pivot[j] *= scale
	}
	for i, change := range s.change {
		if i != leaving && (change > 1e-12 || change < -1e-12) {
			budget.Spend(len(pivot) / 8)
			subtract(s.inverse[i], pivot, change)
			s.value[i] -= float64(most * change)
		}
	}
	subtract(s.duals, pivot, gain)
	s.basis[leaving] = c
	s.value[leaving] = most
	return true
}

func subtract(from, row []float64, times float64) {
	for j, cell := range row[:len(from)] {
		from[j] -= float64(cell * times)
	}
}
