package expr

// filter reads what follows the ? of [?(@.size > 10 && @.name)].
func (p *pathParser) filter() selector {
	holds := p.either()
	p.several = true
	return func(found []Value, v Value) []Value {
		for _, item := range v.Items() {
			if p.overflow == nil && holds(item) {
				found = append(found, item)
			}
		}
		return found
	}
}

func (p *pathParser) either() func(Value) bool {
	left := p.both()
	if !p.accept("||") {
		return left
	}
	right := p.either()
	return func(v Value) bool { return left(v) || right(v) }
}

func (p *pathParser) both() func(Value) bool {
	left := p.test()
	if !p.accept("&&") {
		return left
	}
	right := p.both()
	return func(v Value) bool { return left(v) && right(v) }
}

func (p *pathParser) test() func(Value) bool {
	p.depth++
	p.require(p.depth <= maxNesting)
	switch {
	case p.accept("!"):
		inner := p.test()
		return func(v Value) bool { return !inner(v) }
	case p.accept("("):
		inner := p.either()
		p.require(p.accept(")"))
		return inner
	}
	p.require(p.accept("%"))
	path := p.steps()
	operator := p.token.text
	if level := precedence(operator); level != precedence("==") && level != precedence("<") {
		return func(v Value) bool { return len(p.follow(path, v)) > 0 }
	}
	p.advance()
	wanted := p.operand()
	return func(v Value) bool {
		found := p.follow(path, v)
		if operator == "==" || operator == "!=" {
			return (len(found) == 1 && found[0].Equal(wanted)) == (operator == "==")
		}
		if len(found) != 1 {
			return false
		}
		result, err := calculate(operator, found[0], wanted)
		return err == nil && result.Equal(Bool(true))
	}
}

func (p *pathParser) operand() Value {
	sign := ""
	if p.accept("-") {
		sign = "-"
	}
	t := p.token
	p.advance()
	switch {
	case t.kind == tokenText:
		return Text(t.text)
	case t.text == "true", t.text == "false":
		return Bool(t.text == "true")
	case t.text == "null":
		return Value{}
	}
	number, ok := Text(sign + t.text).Numeric()
	p.require(ok && t.kind == tokenNumber)
	return number
}
