package expr

import (
	"math"
	"strconv"
	"strings"
)

// Float returns a number, or text that reads as one.
func (v Value) Float() (float64, bool) {
	if v.kind != KindText {
		return v.number, v.kind == KindNumber
	}
	text := strings.TrimSpace(v.text)
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && !math.IsInf(f, 0) && !math.IsNaN(f) && !strings.ContainsAny(text, "xX_")
}

// Int is Float for a whole number that is short enough to count with.
func (v Value) Int() (int64, bool) {
	f, ok := v.Float()
	if !ok || f != math.Trunc(f) || isLong(f) {
		return 0, false
	}
	return int64(f), true
}

// truth returns a boolean, or the text "true" or "false" in any letter case.
func (v Value) truth() (value, ok bool) {
	if v.kind != KindText {
		return v.number == 1 && v.kind == KindBool, v.kind == KindBool
	}
	value = strings.EqualFold(v.text, "true")
	return value, value || strings.EqualFold(v.text, "false")
}
