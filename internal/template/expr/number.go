package expr

import (
	"cmp"
	"errors"
	"math"
	"math/big"
	"strings"
)

// exactBelow is where a float64 starts to skip whole numbers. One that long is
// likely an id, so it keeps its digits in Value.text and is computed with exactly.
const exactBelow = 1 << 53

func isLong(f float64) bool { return math.Abs(f) >= exactBelow }

// Numeric returns a number, or text that reads as one, as a plain number:
// without its marks, and without its spelling.
func (v Value) Numeric() (Value, bool) {
	f, ok := v.Float()
	if ok && isLong(f) {
		if n, isWhole := v.whole(); isWhole {
			return Value{kind: KindNumber, number: f, text: n.String()}, true
		}
	}
	return Number(f), ok
}

// IsWhole reports whether v is a whole number of any length, or text that reads as one.
func (v Value) IsWhole() bool {
	_, isWhole := v.whole()
	return isWhole
}

// whole leaves out a long number whose digits are not all known, such as 1e30.
func (v Value) whole() (*big.Int, bool) {
	f, ok := v.Float()
	switch {
	case !ok || f != math.Trunc(f):
		return nil, false
	case !isLong(f):
		return big.NewInt(int64(f)), true
	}
	return new(big.Int).SetString(strings.ReplaceAll(strings.TrimSpace(v.text), "_", ""), 10)
}

func bothWhole(a, b Value) (x, y *big.Int, ok bool) {
	if x, ok = a.whole(); ok {
		y, ok = b.whole()
	}
	return x, y, ok
}

func compareNumbers(a, b Value) int {
	if a.number == b.number && isLong(a.number) {
		if x, y, ok := bothWhole(a, b); ok {
			return x.Cmp(y)
		}
	}
	return cmp.Compare(a.number, b.number)
}

func arithmetic(operator string, a, b Value) (Value, error) {
	if b.number == 0 && (operator == "/" || operator == "%") {
		return Value{}, errors.New("division by zero")
	}
	f := rounded(operator, a.number, b.number)
	digits := ""
	if isLong(a.number) || isLong(b.number) || isLong(f) {
		if n, ok := exact(operator, a, b); ok {
			if f, _ = n.Float64(); isLong(f) {
				digits = n.String()
			}
		}
	}
	if math.IsInf(f, 0) || math.IsNaN(f) {
		return Value{}, errors.New("the number is too large")
	}
	return Value{kind: KindNumber, number: f, text: digits}, nil
}

func rounded(operator string, a, b float64) float64 {
	switch operator {
	case "+":
		return a + b
	case "-":
		return a - b
	case "*":
		return a * b
	case "/":
		return a / b
	}
	return math.Mod(a, b)
}

// exact reports false unless both sides and the result are whole.
func exact(operator string, a, b Value) (*big.Int, bool) {
	x, y, ok := bothWhole(a, b)
	switch {
	case !ok:
		return nil, false
	case operator == "+":
		return x.Add(x, y), true
	case operator == "-":
		return x.Sub(x, y), true
	case operator == "*":
		return x.Mul(x, y), true
	case operator == "%":
		return x.Rem(x, y), true
	}
	quotient, remainder := x.QuoRem(x, y, new(big.Int))
	return quotient, remainder.Sign() == 0
}

func negated(v Value) (Value, error) { return arithmetic("-", Number(0), v) }

func sum(numbers []Value) (total Value, err error) {
	total = Number(0)
	for _, number := range numbers {
		if total, err = arithmetic("+", total, number); err != nil {
			return Value{}, err
		}
	}
	return total, nil
}

func average(numbers []Value) (Value, error) {
	total, err := sum(numbers)
	if err != nil {
		return Value{}, err
	}
	return arithmetic("/", total, Number(float64(len(numbers))))
}
