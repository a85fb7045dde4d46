package aria

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tagplane/tagplane/inventory"
)

// text is a string that may come as any scalar.
type text string

func (t *text) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(t))
	}
	if !bytes.Equal(data, []byte("null")) {
		*t = text(data)
	}
	return nil
}

func (t text) trimmed() string { return strings.TrimSpace(string(t)) }

// word returns the text as the API's constants are spelt: SPREAD_MEMORY.
func (t text) word() string { return strings.ToUpper(t.trimmed()) }

// number returns the text as an amount, or 0 if it is none.
func (t text) number() int64 {
	var a amount
	if t != "" {
		_ = a.UnmarshalJSON([]byte(t))
	}
	return int64(a)
}

// oneOrMany is a list for which its only item may stand.
type oneOrMany []text

func (list *oneOrMany) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	err := json.Unmarshal(data, (*[]text)(list))
	*list = slices.DeleteFunc(*list, func(item text) bool { return item == "" })
	return err
}

// moment is a time, or zero if it is absent or cannot be read.
type moment struct{ time.Time }

func (m *moment) UnmarshalJSON(data []byte) error {
	var t text
	err := t.UnmarshalJSON(data)
	// Java writes an offset without its colon.
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700"} {
		if at, wrong := time.Parse(layout, t.trimmed()); wrong == nil {
			m.Time = at
		}
	}
	return err
}

// amount is a number that may come as a string. A fraction is rounded up, and
// a negative number, which Aria uses for "none", is 0.
type amount int64

func (a *amount) UnmarshalJSON(data []byte) error {
	var t text
	if err := t.UnmarshalJSON(data); err != nil || t.trimmed() == "" {
		return err
	}
	value, err := strconv.ParseFloat(t.trimmed(), 64)
	if err != nil || math.IsNaN(value) {
		return fmt.Errorf("%.40s is not a number", data)
	}
	*a = amount(min(max(math.Ceil(value), 0), inventory.MaxAmount))
	return nil
}

// flag is a boolean that may come as a string.
type flag bool

func (f *flag) UnmarshalJSON(data []byte) error {
	var t text
	if err := t.UnmarshalJSON(data); err != nil || t.trimmed() == "" {
		return err
	}
	value, err := strconv.ParseBool(strings.ToLower(t.trimmed()))
	if err != nil {
		return fmt.Errorf("%.40s is not true or false", data)
	}
	*f = flag(value)
	return nil
}

type wireTags []struct {
	Key   text `json:"key"`
	Value text `json:"value"`
}

// object is what every reply has. Fields that are not declared in this
// package, such as credentials and user lists, are never decoded.
type object struct {
	ID          text            `json:"id"`
	Name        text            `json:"name"`
	Description text            `json:"description"`
	Tags        wireTags        `json:"tags"`
	ExternalID  text            `json:"externalId"`
	Links       map[string]link `json:"_links"`
}

type link struct {
	Href  string   `json:"href"`
	Hrefs []string `json:"hrefs"`
}

// UnmarshalJSON passes over the flag "empty" that VCF 9 puts among the links.
func (l *link) UnmarshalJSON(data []byte) error {
	if data[0] == 't' || data[0] == 'f' {
		return nil
	}
	type plain link
	return json.Unmarshal(data, (*plain)(l))
}

func (o object) base() object { return o }

// label names an object for people, even if it has no name.
func (o object) label() string {
	if name := o.Name.trimmed(); name != "" {
		return name
	}
	return string(o.ID)
}

// linked returns the ids that a link points to.
func (o object) linked(name string) []text {
	var ids []text
	link := o.Links[name]
	for _, href := range append([]string{link.Href}, link.Hrefs...) {
		if href, _, _ = strings.Cut(href, "?"); href != "" {
			ids = append(ids, text(path.Base(href)))
		}
	}
	return ids
}

// regional is an object that says where it is with a link or with ids.
type regional struct {
	object
	ExternalRegionID text   `json:"externalRegionId"`
	CloudAccountID   text   `json:"cloudAccountId"`
	CloudAccountIDs  []text `json:"cloudAccountIds"`
}

type constraint struct {
	Expression text  `json:"expression"`
	Mandatory  *flag `json:"mandatory"`
}

// misshapen words an error of decoding without the names of our types.
func misshapen(err error) error {
	wrong, ok := errors.AsType[*json.UnmarshalTypeError](err)
	if !ok {
		return err
	}
	what := "it"
	if wrong.Field != "" {
		what = strconv.Quote(wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:])
	}
	if wrong.Value == "string" {
		return fmt.Errorf("%s holds text in place of an object or a list, as when ConvertTo-Json lacks -Depth 100", what)
	}
	return fmt.Errorf("%s holds an unexpected %s", what, wrong.Value)
}
