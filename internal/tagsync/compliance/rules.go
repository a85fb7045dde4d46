package compliance

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/internal/base/words"
)

// Rename is what would mend all the spellings of one key on live resources.
type Rename struct {
	To       string
	Accounts []string
	// From are the other keys, and Values the other values with their suggested ones.
	From   []string
	Values []Respelling
	// Count is the uses of the variants that it mends.
	Count int
	// Left are the variants that it does not mend: those that place requests, with
	// all that would move them too, and those that are only in files.
	Left []Variant
}

// Respelling is a value and its suggested spelling.
type Respelling struct{ From, To string }

// Renames returns one for each key of the Spellings.
func (r *Report) Renames() (renames []Rename) {
	for start, i := 0, 1; i <= len(r.Spellings); i++ {
		if i == len(r.Spellings) || r.Spellings[i].Key != r.Spellings[start].Key {
			renames = append(renames, newRename(r.Spellings[start:i]))
			start = i
		}
	}
	return renames
}

func newRename(groups []Spelling) Rename {
	rename := Rename{To: groups[0].Key}
	placingKeys := map[string]bool{}
	placingValues := map[string]bool{}
	for _, group := range groups {
		for _, v := range group.Variants {
			if v.Places && v.Key != rename.To {
				placingKeys[v.Key] = true
			} else if v.Places {
				placingValues[v.Value] = true
			}
		}
	}
	for _, group := range groups {
		for _, v := range group.Variants {
			if len(v.Accounts) == 0 || placingKeys[v.Key] || placingValues[v.Value] || strings.Contains(group.Value, "${") {
				rename.Left = append(rename.Left, v)
				continue
			}
			rename.Count += v.Count
			rename.Accounts = append(rename.Accounts, v.Accounts...)
			if v.Key != rename.To {
				rename.From = append(rename.From, v.Key)
			}
			if v.Value != group.Value {
				rename.Values = append(rename.Values, Respelling{v.Value, group.Value})
			}
		}
	}
	rename.Accounts = slices.Compact(slices.Sorted(slices.Values(rename.Accounts)))
	rename.From = slices.Compact(slices.Sorted(slices.Values(rename.From)))
	slices.SortFunc(rename.Values, func(a, b Respelling) int { return cmp.Compare(a.From, b.From) })
	rename.Values = slices.Compact(rename.Values)
	return rename
}

// Rules returns a rules file that would mend the spellings, for a person to prune.
func (r *Report) Rules() string {
	var rules, left strings.Builder
	for _, rename := range r.Renames() {
		for _, v := range rename.Left {
			why := "is only in files"
			if len(v.Accounts) > 0 {
				why = "is tied to a tag that decides where requests go"
			}
			fmt.Fprintf(&left, "#   %s %s\n", quote(v.Tag), why)
		}
		if rename.Count == 0 {
			continue
		}
		fmt.Fprintf(&rules, "  - name: %s  # %s\n", quote(rename.To), words.Count(rename.Count, "tag"))
		fmt.Fprintf(&rules, "    accounts: %s\n    select: {all: true}\n    rename:\n", quoteAll(rename.Accounts))
		fmt.Fprintf(&rules, "      - to: %s\n", quote(rename.To))
		if len(rename.From) > 0 {
			fmt.Fprintf(&rules, "        from: %s\n", quoteAll(rename.From))
		}
		if len(rename.Values) > 0 {
			rules.WriteString("        values:\n")
		}
		for _, value := range rename.Values {
			fmt.Fprintf(&rules, "          %s: %s\n", quote(value.From), quote(value.To))
		}
	}
	text := "# Tags that look like spellings of one. Prune these, then try them with `tagplane tags plan`.\n"
	if left.Len() > 0 {
		text += "# Left out, for `tagplane tags rename`:\n" + left.String()
	}
	if rules.Len() == 0 {
		// "rules: []" would take back all that the owner has written.
		return text + "# There is nothing to rename on live resources.\n"
	}
	return text + "owner: spellings\nrules:\n" + rules.String()
}

// quote gives text as YAML reads it back: Go's escapes are among YAML's.
func quote(text string) string { return strconv.Quote(strings.ToValidUTF8(text, "\uFFFD")) }

func quoteAll(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
