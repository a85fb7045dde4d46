package tag

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
)

// Form is the way a constraint matches.
type Form uint8

// The forms.
const (
	Exact  Form = iota // Tag is there
	AnyOf              // at least one of Choices is there
	Exists             // Tag.Key is there, with any value
	// Apart keeps the machines of one Group on computes that share no value of
	// Tag.Key, or with no key, on different computes. It is always hard. Of one
	// compute it asks only that the key is there.
	Apart
)

const (
	// MaxWeight is the greatest weight of a soft constraint.
	MaxWeight = 100
	// MaxConstraints is the most constraints that an inventory or a request may
	// have in one list. Combining them takes quadratic time.
	MaxConstraints = 1000
)

// Constraint asks for a tag, or with Not for its absence.
type Constraint struct {
	Form Form
	// Tag is what Exact asks for. Exists and Apart use only its key.
	Tag Tag
	// Choices are what AnyOf asks for.
	Choices Set
	// Group names the machines that Apart separates. Empty means the instances of
	// the resource that has the constraint.
	Group string
	Not   bool
	// Soft makes it a preference. Otherwise it is hard, and must hold.
	Soft bool
	// Weight is what leaving a soft constraint unmet costs; 0 counts as 1.
	Weight int
	// Pos is where the constraint was written. It takes no part in matching.
	Pos diag.Pos
}

// ParseConstraint reads "[!]key[:value][:hard|:soft]" as a valid Exact
// constraint. It trims space around the whole, takes off one "!" and one suffix
// in any letter case, and splits the rest at its first colon. An empty key is an
// error, and so is empty text.
func ParseConstraint(text string) (Constraint, error) {
	var c Constraint
	rest := strings.TrimSpace(text)
	rest, c.Not = strings.CutPrefix(rest, "!")
	rest, c.Soft, _ = cutSuffix(rest)
	var err error
	if c.Tag, err = split(rest); err == nil {
		err = c.Validate()
	}
	if err != nil {
		return Constraint{}, fmt.Errorf("%q is not a constraint: %w", text, err)
	}
	return c, nil
}

func cutSuffix(text string) (rest string, soft, found bool) {
	cut := len(text) - len(":soft")
	if cut < 0 || text[cut] != ':' {
		return text, false, false
	}
	soft = strings.EqualFold(text[cut:], ":soft")
	if soft || strings.EqualFold(text[cut:], ":hard") {
		return text[:cut], soft, true
	}
	return text, false, false
}

// ParseChoice reads one tag of an anyOf, where a "!" or a suffix has no meaning.
func ParseChoice(text string) (Tag, error) {
	text = strings.TrimSpace(text)
	if _, _, suffixed := cutSuffix(text); suffixed || strings.HasPrefix(text, "!") {
		return Tag{}, fmt.Errorf("%q cannot be inside anyOf; write not: true or soft: true beside anyOf", text)
	}
	t, err := split(text)
	if err != nil {
		return Tag{}, fmt.Errorf("%q is not a tag: %w", text, err)
	}
	return t, nil
}

// Validate reports what is wrong with a constraint that was built by hand: its
// form, its weight, or a key that is empty or that of a standard tag.
func (c Constraint) Validate() error {
	switch {
	case c.Form > Apart:
		return fmt.Errorf("%d is not a form of constraint", c.Form)
	case c.Form == Apart && (c.Soft || c.Not || c.Weight != 0):
		return errors.New("apart is always hard, and cannot be negated")
	case c.Form == Apart && c.Tag.Key == "":
		return nil
	case c.Form == AnyOf && len(c.Choices) == 0:
		return errors.New("anyOf needs at least one tag")
	case c.Weight < 0 || c.Weight > MaxWeight:
		return fmt.Errorf("a weight is from 1 to %d", MaxWeight)
	case c.Weight != 0 && !c.Soft:
		return errors.New("only a soft constraint has a weight")
	case c.Form != AnyOf:
		return checkKey(c.Tag.Key)
	}
	for _, t := range c.Choices {
		if err := checkKey(t.Key); err != nil {
			return err
		}
	}
	return nil
}

func checkKey(key string) error {
	switch {
	case key == "":
		return errEmptyKey
	case IsStandard(key):
		return fmt.Errorf("%s is a standard tag, and those take no part in placement; use a capability tag", key)
	}
	return nil
}

// Holds reports whether tags meet c, be it hard or soft.
func (c Constraint) Holds(tags Set) bool {
	switch c.Form {
	case AnyOf:
		return slices.ContainsFunc(c.Choices, tags.Has) != c.Not
	case Exists:
		return tags.HasKey(c.Tag.Key) != c.Not
	case Apart:
		return c.Tag.Key == "" || tags.HasKey(c.Tag.Key)
	default:
		return tags.Has(c.Tag) != c.Not
	}
}

// Tags returns the tags that c names, or with KeyOnly, the key.
func (c Constraint) Tags() Set {
	if c.Form == AnyOf || c.Tag.Key == "" {
		return c.Choices
	}
	return Set{c.Tag}
}

// KeyOnly reports whether c asks for a key, whatever its value.
func (c Constraint) KeyOnly() bool { return c.Form == Exists || c.Form == Apart }

// Cost is the penalty for leaving c unmet, which is 0 if c is hard.
func (c Constraint) Cost() int {
	if !c.Soft {
		return 0
	}
	return max(c.Weight, 1)
}

// Same reports whether c and d ask for the same thing, however strongly.
// Choices are compared as sets.
func (c Constraint) Same(d Constraint) bool {
	if c.Form != d.Form || c.Not != d.Not {
		return false
	}
	switch c.Form {
	case AnyOf:
		return slices.Equal(c.Choices.canonical(), d.Choices.canonical())
	case Exists:
		return c.Tag.Key == d.Tag.Key
	case Apart:
		return c.Tag.Key == d.Tag.Key && c.Group == d.Group
	default:
		return c.Tag == d.Tag
	}
}

// String returns what c asks for, without its strength: "!env:prod",
// "anyOf(nvme, ssd)", "exists(gpu)" or "apart(by rack, group db)".
func (c Constraint) String() string {
	var text string
	switch c.Form {
	case AnyOf:
		text = "anyOf(" + strings.Join(c.Choices.Strings(), ", ") + ")"
	case Exists:
		text = "exists(" + c.Tag.Key + ")"
	case Apart:
		text = "apart(by " + cmp.Or(c.Tag.Key, "compute")
		if c.Group != "" {
			text += ", group " + c.Group
		}
		text += ")"
	default:
		text = c.Tag.String()
	}
	if c.Not {
		return "!" + text
	}
	return text
}

// MarshalJSON writes c as an inventory or a template would hold it: as a string
// where that can say it all, and else as an object. It is the inventory's reader
// that reads it back, not encoding/json.
func (c Constraint) MarshalJSON() ([]byte, error) {
	type apart struct {
		By    string `json:"by,omitempty"`
		Group string `json:"group,omitempty"`
	}
	var entry struct {
		Apart  *apart   `json:"apart,omitempty"`
		Tag    string   `json:"tag,omitempty"`
		AnyOf  []string `json:"anyOf,omitempty"`
		Exists string   `json:"exists,omitempty"`
		Not    bool     `json:"not,omitempty"`
		Soft   bool     `json:"soft,omitempty"`
		Weight int      `json:"weight,omitempty"`
	}
	if c.Cost() > 1 {
		entry.Weight = c.Weight
	}
	switch c.Form {
	case AnyOf:
		entry.AnyOf = c.Choices.Strings()
		entry.Not = c.Not
		entry.Soft = c.Soft
	case Exists:
		entry.Exists = c.Tag.Key
		entry.Not = c.Not
		entry.Soft = c.Soft
	case Apart:
		entry.Apart = &apart{By: c.Tag.Key, Group: c.Group}
	default:
		if entry.Tag = c.withSuffix(); entry.Weight == 0 {
			return json.Marshal(entry.Tag)
		}
	}
	return json.Marshal(entry)
}

// withSuffix spells out :hard only where the text would not read back without it.
func (c Constraint) withSuffix() string {
	text := c.String()
	if c.Soft {
		return text + ":soft"
	}
	if _, _, ambiguous := cutSuffix(text); ambiguous || strings.TrimSpace(text) != text {
		return text + ":hard"
	}
	return text
}

// Constraints is a list of constraints that all apply.
type Constraints []Constraint

// Penalty is the total weight of the soft constraints that tags does not meet.
// It reports false if a hard one is unmet.
func (cs Constraints) Penalty(tags Set) (penalty int, ok bool) {
	for _, c := range cs {
		if c.Holds(tags) {
			continue
		}
		if !c.Soft {
			return 0, false
		}
		penalty += c.Cost()
	}
	return penalty, true
}
