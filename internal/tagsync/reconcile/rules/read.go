// Package rules reads a rules file, which is a reconcile.Goal.
package rules

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile"
	"github.com/tagplane/tagplane/internal/tagsync/reconcile/selector"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

const (
	version = 1
	// maxTags is far above any cloud's limit, and keeps checking a rule quick.
	maxTags = 1000
	// shootOwners starts the owner of every Gardener Shoot.
	shootOwners = "gardener/"
)

// rule is one entry of the file.
type rule struct {
	name      string
	pos       diag.Pos
	account   inventory.Account
	query     provider.Query
	tags      selector.Selector
	set       []located
	remove    []located
	overwrite bool
}

// located is a tag, or a key, and where it is written.
type located struct {
	tag.Tag
	pos diag.Pos
}

// Read reads rules, and checks them against an inventory's accounts and their
// clouds. The rules are nil if any of the problems is an error.
func Read(file source.File, inv *inventory.Inventory) (*Rules, diag.List) {
	root, problems := file.Document("a rules file")
	if root == nil {
		return nil, problems
	}
	r := reader{problems, inv}
	rules := r.file(root)
	if rules != nil {
		rules.check(&r.List)
	}
	if r.Err() != nil {
		return nil, r.List
	}
	return rules, r.List
}

type reader struct {
	diag.List
	inv *inventory.Inventory
}

func (r *reader) file(root *source.Node) *Rules {
	if root.Kind != source.Map {
		r.Errorf(root.Pos, "a rules file is a map with owner and rules, not %s", root.Kind)
		return nil
	}
	if root.Get("steps") != nil {
		r.Errorf(root.Pos, "this is a plan as -o json shows it, which cannot be applied; save one with `tagplane tags plan --out FILE`")
		return nil
	}
	if n := root.Get("version"); n != nil {
		if number, _ := n.Int(); number != version {
			r.Errorf(n.Pos, "this tagplane reads rules of version %d only", version)
			return nil
		}
	}
	root.CheckKeys(&r.List, "a rules file", "version", "owner", "rules")
	rules := &Rules{owner: r.text(root, "owner"), onCollision: r.inv.Settings.OnCollision}
	switch {
	case rules.owner == "":
		r.Errorf(root.Pos, "owner is needed: the name that these rules' writes are recorded under, such as a team's")
	case strings.HasPrefix(strings.ToLower(rules.owner), shootOwners):
		r.Errorf(root.Get("owner").Pos, "owners that start with %q are kept for Shoots", shootOwners)
	}
	// A file that was cut short must not read as the wish to take everything back.
	if root.Get("rules").IsNull() {
		r.Errorf(root.Pos, "rules is needed; write rules: [] to take back all that this owner wrote")
	}
	named := map[string]diag.Pos{}
	for i, n := range root.Get("rules").Entries() {
		next := r.rule(n, i+1)
		if earlier, taken := named[next.name]; taken {
			r.Errorf(next.pos, "the rule at %s is named %q too", earlier, next.name)
		}
		named[next.name], rules.list = next.pos, append(rules.list, next)
	}
	return rules
}

func (r *reader) rule(n *source.Node, number int) rule {
	out := rule{name: fmt.Sprintf("rule %d", number), pos: n.Pos}
	if n.Kind != source.Map {
		r.Errorf(n.Pos, "a rule is a map with account, select, and set or remove, not %s", n.Kind)
		return out
	}
	n.CheckKeys(&r.List, "a rule", "name", "description", "account", "select", "set", "remove", "overwrite")
	if name := r.text(n, "name"); name != "" {
		out.name = name
	}
	out.account, out.overwrite = r.account(n), r.flag(n, "overwrite")
	r.selection(n, &out)

	before := len(r.List)
	tagnode.Tags(n.Get("set"), &r.List, func(t tag.Tag, pos diag.Pos) { out.set = append(out.set, located{t, pos}) })
	for _, key := range r.texts(n, "remove") {
		out.remove = append(out.remove, located{tag.Tag{Key: key.Text}, key.Pos})
	}
	switch tags := len(out.set) + len(out.remove); {
	case tags == 0 && before == len(r.List):
		r.Errorf(n.Pos, "a rule needs set or remove")
	case tags > maxTags:
		r.Errorf(n.Pos, "a rule sets and removes at most %d tags, and this one has %d", maxTags, tags)
		out.set, out.remove = nil, nil
	}
	return out
}

func (r *reader) account(rule *source.Node) inventory.Account {
	name := r.text(rule, "account")
	if name == "" {
		r.Errorf(rule.Pos, "a rule needs account: the name of one in the inventory")
		return inventory.Account{}
	}
	account, err := reconcile.FindAccount(r.inv.Accounts, name)
	if err != nil {
		r.Errorf(rule.Get("account").Pos, "%v", err)
	}
	return account
}

func (r *reader) selection(rule *source.Node, out *rule) {
	const advice = "give types, scope or tags, or write select: {all: true}"
	n := rule.Get("select")
	if n.IsNull() || n.Kind != source.Map {
		r.Errorf(rule.Pos, "a rule needs select, as a map: %s", advice)
		return
	}
	before := len(r.List)
	n.CheckKeys(&r.List, "select", "all", "types", "scope", "tags")
	for _, field := range n.Fields {
		if n := field.Value; n.IsNull() || strings.TrimSpace(n.Text) == "" && len(n.Items)+len(n.Fields) == 0 {
			r.Errorf(field.Pos, "%s is empty, which would select more than it seems to; fill it in or leave it out", field.Key)
		}
	}
	for _, name := range r.texts(n, "types") {
		if err := provider.Type(name.Text).Check(out.account); err != nil {
			r.Errorf(name.Pos, "%v", err)
		}
		out.query.Types = append(out.query.Types, provider.Type(name.Text))
	}
	out.query.Scope, out.tags = r.text(n, "scope"), selector.Read(n.Get("tags"), &r.List)
	switch all := r.flag(n, "all"); {
	case r.List[before:].Err() != nil:
	case all && !out.selectsAll():
		r.Errorf(n.Pos, "all: true goes alone; leave it out to narrow by types, scope or tags")
	case !all && out.selectsAll():
		r.Errorf(n.Pos, "select selects nothing: %s", advice)
	}
}

func (r rule) selectsAll() bool {
	return len(r.query.Types) == 0 && r.query.Scope == "" && len(r.tags) == 0
}

func (r *reader) text(parent *source.Node, key string) string {
	n := parent.Get(key)
	if !n.IsNull() && (!n.IsScalar() || strings.ContainsFunc(strings.TrimSpace(n.Text), unicode.IsControl)) {
		r.Errorf(n.Pos, "%s must be one line of text", key)
	}
	return strings.TrimSpace(n.Scalar())
}

func (r *reader) texts(parent *source.Node, key string) []*source.Node {
	var entries []*source.Node
	for _, n := range parent.Get(key).Entries() {
		if strings.TrimSpace(n.Scalar()) == "" {
			r.Errorf(n.Pos, "%s is a list of names, and this is %s", key, describe(n))
			continue
		}
		entries = append(entries, n)
	}
	return entries
}

func describe(n *source.Node) string {
	if n.IsNull() || n.IsScalar() {
		return "empty"
	}
	return n.Kind.String()
}

func (r *reader) flag(parent *source.Node, key string) bool {
	n := parent.Get(key)
	value, ok := n.Bool()
	if !ok && !n.IsNull() {
		r.Errorf(n.Pos, "%s must be true or false", key)
	}
	return value
}
