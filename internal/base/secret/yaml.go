package secret

import (
	"slices"
	"strings"
)

// YAML is read by its lines and their indentation, because a template holds
// further YAML as text, and may not parse at all.

var (
	yamlLine  = pattern(`^([ \t]*(?:- +)*)(?:['"]?([\w.$-]+)['"]?:(?:[ \t]+|$))?(?:[&!][\w!]+ +)?`)
	flowEntry = pattern(`[{,]\s*['"]?([\w.$-]+)['"]?: *(` + quoted + `|\[[^\]\n]*\]|(?:\$\{[^}\n]*\}|[^,{}\[\]\n])*)`)
	flowOwner = pattern(`([\w.-]+)['"]?: *$`)
	flowItem  = pattern(quoted + `|[^\s,\[\]][^,\]]*`)
	longQuote = pattern(`^(?:"(?:[^"\\]|\\(?s:.))*"|'(?:[^']|'')*')`)
)

// entry is one line that holds more than a comment.
type entry struct {
	indent  int
	isItem  bool
	key     string
	value   span // without a comment
	parent  *entry
	members []*entry // of the map that it is in
}

func entriesOf(text string) []*entry {
	var entries, open []*entry
	var firsts []*entry // for each entry, the first of its map
	first := map[*entry]*entry{}
	offset := 0
	for line := range strings.Lines(text) {
		start := offset
		offset += len(line)
		line = strings.TrimRight(line, " \t\r\n")
		at := yamlLine().FindStringSubmatchIndex(line)
		if line == "" {
			continue
		}
		e := &entry{indent: at[3], isItem: strings.Contains(line[:at[3]], "-"), value: span{start + at[1], start + len(line)}}
		if at[4] >= 0 {
			e.key = line[at[4]:at[5]]
		}
		if comment := strings.Index(" "+line[at[1]:], " #"); comment >= 0 {
			e.value.to = e.value.from + len(strings.TrimRight(line[at[1]:at[1]+comment], " "))
		}
		if e.key == "" && e.value.from == e.value.to {
			continue
		}
		first[e] = e
		for len(open) > 0 && open[len(open)-1].indent >= e.indent {
			if last := open[len(open)-1]; last.indent == e.indent && !e.isItem {
				first[e] = first[last]
			}
			open = open[:len(open)-1]
		}
		if len(open) > 0 {
			e.parent = open[len(open)-1]
		}
		first[e].members = append(first[e].members, e)
		open = append(open, e)
		entries = append(entries, e)
		firsts = append(firsts, first[e])
	}
	for i, e := range entries {
		e.members = firsts[i].members
	}
	return entries
}

// fact is a key and its value, without quotes.
type fact struct{ key, value string }

// holdsSecret reports whether a key's value is one: by its own name, as the
// default of a secret input, or as the value of a pair that names one.
func holdsSecret(key, owner string, beside func() []fact) bool {
	switch key {
	case "default", "const", "enum":
		return IsName(owner) || slices.ContainsFunc(beside(), func(f fact) bool {
			return f.key == "encrypted" && strings.EqualFold(f.value, "true") || f.key == "format" && IsDeclared(f.value)
		})
	case "value":
		return IsName(owner) || slices.ContainsFunc(beside(), func(f fact) bool { return (f.key == "key" || f.key == "name") && IsName(f.value) })
	}
	return IsName(key) && key != "NOPASSWD" && key != "chpasswd"
}

func (e *entry) holdsSecret(text string) bool {
	owner := ""
	if e.parent != nil {
		owner = e.parent.key
	}
	return holdsSecret(e.key, owner, func() []fact {
		facts := make([]fact, len(e.members))
		for i, member := range e.members {
			facts[i] = fact{member.key, strings.Trim(text[member.value.from:member.value.to], `'"`)}
		}
		return facts
	})
}

func (e *entry) isUnder(key string) bool {
	return e.parent != nil && (e.parent.key == key || e.parent.isUnder(key))
}

func inYAML(text string) []span {
	var spans []span
	for _, e := range entriesOf(text) {
		value := text[e.value.from:e.value.to]
		switch {
		case strings.HasPrefix(value, "{") || strings.HasPrefix(value, "[{"):
			spans = append(spans, inFlow(text, e)...)
		case e.isUnder("chpasswd") && e.key == "":
			// user:password
			if user := strings.IndexByte(value, ':'); user >= 0 {
				whole := inside(text, e.value.from, e.value.to)
				spans = append(spans, span{e.value.from + user + 1, whole.to})
			}
		case e.isUnder("chpasswd") && e.parent.key == "list", e.key != "" && e.holdsSecret(text):
			spans = append(spans, scalars(text, e.value)...)
		case e.parent != nil && e.parent.key != "" && (e.key == "" || isBlock(text[e.parent.value.from:e.parent.value.to])) && e.parent.holdsSecret(text):
			// A line of a block, an item of a list, or a value on the line after its key.
			spans = append(spans, scalars(text, e.value)...)
		}
	}
	return spans
}

func isBlock(value string) bool {
	return value != "" && strings.Trim(value, "|>+-0123456789") == "" && strings.ContainsAny(value[:1], "|>")
}

// scalars returns what is to be replaced of a value.
func scalars(text string, value span) []span {
	written := text[value.from:value.to]
	switch {
	case written == "", isBlock(written), written[0] == '*', strings.HasPrefix(written, "-----"):
		return nil
	case written[0] == '[':
		var items []span
		for _, at := range flowItem().FindAllStringIndex(written, -1) {
			items = append(items, inside(text, value.from+at[0], value.from+at[1]))
		}
		return items
	}
	if whole := longQuote().FindString(text[value.from:]); whole != "" {
		return []span{inside(text, value.from, value.from+len(whole))}
	}
	return []span{value}
}

// inFlow reads maps that are written on one line.
func inFlow(text string, e *entry) []span {
	line, _, _ := strings.Cut(text[e.value.from:], "\n")
	found := flowEntry().FindAllStringSubmatchIndex(line, -1)
	// Each entry's map is known by where it opens.
	opens := make([]int, len(found))
	var stack []int
	end := 0
	for i, at := range found {
		for offset, c := range line[end : at[0]+1] {
			if c == '{' {
				stack = append(stack, end+offset)
			} else if c == '}' && len(stack) > 1 {
				stack = stack[:len(stack)-1]
			}
		}
		end = at[1]
		opens[i] = stack[len(stack)-1]
	}
	var spans []span
	for i, at := range found {
		owner := e.key
		if key := flowOwner().FindStringSubmatch(line[:opens[i]]); key != nil {
			owner = key[1]
		}
		beside := func() (facts []fact) {
			for j, other := range found {
				if opens[j] == opens[i] {
					facts = append(facts, fact{line[other[2]:other[3]], strings.Trim(line[other[4]:other[5]], `'" `)})
				}
			}
			return facts
		}
		if holdsSecret(line[at[2]:at[3]], owner, beside) {
			length := len(strings.TrimRight(line[at[4]:at[5]], " \r"))
			spans = append(spans, scalars(text, span{e.value.from + at[4], e.value.from + at[4] + length})...)
		}
	}
	return spans
}
