package expr

import (
	"cmp"
	"strconv"
	"strings"
)

// selector is one step of a JSON path. It appends what it finds in v.
type selector func(found []Value, v Value) []Value

// pathParser reads JSON paths: names, indexes, *, .., unions, slices and filters.
type pathParser struct {
	lexer
	// several is set once the path could match more than one value.
	several  bool
	depth    int
	budget   *Evaluator
	overflow error
}

func jsonPath(c call) (Value, error) {
	text := strings.TrimSpace(c.text(1))
	if rest, rooted := strings.CutPrefix(text, "$"); rooted {
		text = rest
	} else if !strings.HasPrefix(text, "[") {
		text = "." + text
	}
	p := pathParser{lexer: lexer{src: markCurrent(text)}, budget: c.Evaluator}
	p.advance()
	path := p.steps()
	if p.err != nil || p.token.kind != tokenEnd {
		return Value{}, c.wrong(1, "a JSON path such as '$.a.b[0]'")
	}
	found := p.follow(path, c.args[0])
	switch {
	case p.overflow != nil:
		return Value{}, p.overflow
	case p.several:
		return List(found...), nil
	case len(found) == 0:
		return Value{}, nil
	}
	return found[0], nil
}

// markCurrent spells each @ outside quotes as %, a symbol that the lexer knows
// and paths have no use for.
func markCurrent(path string) string {
	marked := []byte(path)
	var quote byte
	for i := 0; i < len(marked); i++ {
		switch c := marked[i]; {
		case c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote == 0 && (c == '\'' || c == '"'):
			quote = c
		case quote == 0 && c == '@':
			marked[i] = '%'
		}
	}
	return string(marked)
}

func (p *pathParser) follow(path []selector, root Value) []Value {
	p.overflow = cmp.Or(p.overflow, p.budget.Spend(1))
	current := []Value{root}
	for _, step := range path {
		var found []Value
		for _, v := range current {
			if p.overflow != nil {
				return nil
			}
			before := len(found)
			found = step(found, v)
			if p.overflow = cmp.Or(p.overflow, p.budget.Spend(1+stepsPerItem*(len(found)-before))); len(found) > maxItems {
				p.overflow = tooManyItems()
			}
		}
		current = found
	}
	return current
}

func (p *pathParser) require(ok bool) {
	if !ok {
		p.fail(p.token.at, "not a JSON path")
	}
}

func (p *pathParser) steps() []selector {
	var path []selector
	for {
		switch {
		case p.accept("["):
			path = append(path, p.bracket())
			p.require(p.accept("]"))
		case !p.accept("."):
			return path
		case p.is("."):
			p.several = true
			path = append(path, descendants)
		case p.accept("*"):
			p.several = true
			path = append(path, children)
		case !p.is("["):
			if p.require(p.token.kind == tokenName); p.err != nil {
				return nil
			}
			for strings.HasPrefix(p.src[p.next:], "-") {
				p.next += 1 + nameLength(p.src[p.next+1:])
			}
			path = append(path, member(p.src[p.token.at:p.next]))
			p.advance()
		}
	}
}

func children(found []Value, v Value) []Value { return append(found, v.Items()...) }

func descendants(found []Value, v Value) []Value {
	found = append(found, v)
	for _, item := range v.Items() {
		found = descendants(found, item)
	}
	return found
}

func member(name string) selector {
	return func(found []Value, v Value) []Value {
		if value, ok := v.Lookup(name); ok {
			return append(found, value)
		}
		return found
	}
}

func (p *pathParser) bracket() selector {
	if p.accept("*") {
		p.several = true
		return children
	}
	if p.accept("?") {
		return p.filter()
	}
	union := []selector{p.pick()}
	for p.accept(",") {
		p.several = true
		union = append(union, p.pick())
		p.require(len(union) <= maxNesting)
	}
	return func(found []Value, v Value) []Value {
		for _, pick := range union {
			if len(found) <= maxItems {
				found = pick(found, v)
			}
		}
		return found
	}
}

// pick reads a quoted name, an index or a slice. Negative indexes count from the end.
func (p *pathParser) pick() selector {
	if t := p.token; t.kind == tokenText {
		p.advance()
		return member(t.text)
	}
	from, hasFrom := p.integer()
	to := from + 1
	hasTo := from != -1
	isSlice := p.accept(":")
	if isSlice {
		p.several = true
		to, hasTo = p.integer()
	}
	p.require(isSlice || hasFrom)
	return func(found []Value, v Value) []Value {
		if v.kind != KindList {
			return found
		}
		size := len(v.Items())
		clamp := func(i int) int {
			if i < 0 {
				i += size
			}
			return min(max(i, 0), size)
		}
		start := clamp(from)
		end := size
		if hasTo {
			end = max(clamp(to), start)
		}
		return append(found, v.Items()[start:end]...)
	}
}

func (p *pathParser) integer() (int, bool) {
	negative := p.accept("-")
	if p.token.kind != tokenNumber {
		p.require(!negative)
		return 0, false
	}
	n, err := strconv.ParseInt(p.token.text, 10, 31)
	p.require(err == nil)
	if p.advance(); negative {
		n = -n
	}
	return int(n), true
}
