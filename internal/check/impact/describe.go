package impact

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/tag"
)

// describe words the difference between two values of a field, or returns "".
func describe(key string, before, after reflect.Value) string {
	// Comparing through pointers copies nothing, which counts in a large fleet.
	if reflect.DeepEqual(before.Addr().Interface(), after.Addr().Interface()) {
		return ""
	}
	if _, raw := before.Interface().(json.RawMessage); before.Kind() == reflect.Slice && !raw {
		return describeList(key, before, after)
	}
	if before.Kind() == reflect.Struct && before.Type().Field(0).IsExported() {
		var parts []string
		for _, field := range reflect.VisibleFields(before.Type()) {
			if inner := jsonKey(field); inner != "" {
				parts = append(parts, describe(key+"."+inner, before.FieldByIndex(field.Index), after.FieldByIndex(field.Index)))
			}
		}
		return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
	}
	const longest = 60
	switch from, to := show(before), show(after); {
	case from == to:
		return ""
	case len(from) > longest || len(to) > longest || before.Kind() == reflect.Map || before.Kind() == reflect.Slice || secret.MayBePastedInto(key):
		// Free-form values are not shown: they can be long, and private.
		return key + " changed"
	default:
		return fmt.Sprintf("%s went from %s to %s", key, from, to)
	}
}

func describeList(key string, before, after reflect.Value) string {
	var parts []string
	for _, side := range []struct {
		verb        string
		list, other reflect.Value
	}{{"lost", before, after}, {"gained", after, before}} {
		has := map[string]bool{}
		for _, item := range side.other.Seq2() {
			has[show(item)] = true
		}
		var only []string
		for _, item := range side.list.Seq2() {
			if text := show(item); !has[text] {
				only = append(only, text)
			}
		}
		if len(only) > 0 {
			parts = append(parts, side.verb+" "+words.Some(only, 5))
		}
	}
	switch _, ordered := before.Interface().([]tag.Tag); {
	case len(parts) > 0:
		return key + " " + strings.Join(parts, ", and ")
	case ordered && before.Len() > 1:
		return key + " changed order" // which decides a collision
	}
	return ""
}

// show writes a value as an inventory would, on one line.
func show(v reflect.Value) string {
	if t, ok := v.Interface().(tag.Tag); ok {
		return t.String()
	}
	if v.IsZero() && (v.Kind() == reflect.Pointer || v.Kind() == reflect.String) {
		return "unset"
	}
	data, _ := json.Marshal(v.Interface()) // the model is made for JSON
	var text string
	if json.Unmarshal(data, &text) == nil {
		return text
	}
	return strings.NewReplacer(`":`, ": ", `,"`, ", ", `"`, "").Replace(string(data))
}
