// Package rules reads a rules file, which is a reconcile.Goal.
package rules

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/source"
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

// rule is one entry of the file, in one of its accounts.
type rule struct {
	name    string
	pos     diag.Pos
	account inventory.Account

	query      provider.Query
	tags       selector.Selector
	projects   []string
	mayBeEmpty bool

	set, remove, defaults []located
	renames               []rename
	inherit               inheritance
	overwrite             bool
}

// rename moves the values of some keys to another.
type rename struct {
	from   []located
	to     located
	values map[string]string
}

// inheritance copies keys from the first source that has them.
type inheritance struct {
	from []origin
	keys []located
}

type origin string

const (
	fromParent  origin = "parent"
	fromProject origin = "project"
)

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
	// A rule has the same fault in each of its accounts.
	seen := map[string]bool{}
	r.List = slices.DeleteFunc(r.List, func(p diag.Problem) bool {
		repeated := seen[p.Error()]
		seen[p.Error()] = true
		return repeated
	})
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
	rules := &Rules{owner: r.text(root, "owner"), inv: r.inv}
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
		next, accounts := r.rule(n, i+1)
		if earlier, taken := named[next.name]; taken {
			r.Errorf(next.pos, "the rule at %s is named %q too", earlier, next.name)
		}
		named[next.name] = next.pos
		rules.list = append(rules.list, next.in(accounts)...)
	}
	return rules
}

func (r *reader) rule(n *source.Node, number int) (rule, []inventory.Account) {
	out := rule{name: fmt.Sprintf("rule %d", number), pos: n.Pos}
	if n.Kind != source.Map {
		r.Errorf(n.Pos, "a rule is a map with account, select, and what to do, not %s", n.Kind)
		return out, nil
	}
	n.CheckKeys(&r.List, "a rule",
		"name", "description", "account", "accounts", "select", "mayBeEmpty", "set", "remove", "rename", "inherit", "default", "overwrite")
	if name := r.text(n, "name"); name != "" {
		out.name = name
	}
	out.overwrite = r.flag(n, "overwrite")
	out.mayBeEmpty = r.flag(n, "mayBeEmpty")
	accounts := r.accounts(n)
	r.selection(n, accounts, &out)
	r.verbs(n, &out)
	return out, accounts
}

// in returns the rule for each of the accounts that has any of its types.
func (r rule) in(accounts []inventory.Account) (each []rule) {
	for _, account := range accounts {
		one := r
		one.account = account
		one.query.Types = slices.DeleteFunc(slices.Clone(r.query.Types), func(t provider.Type) bool { return !t.ListedBy(account.Type) })
		if len(one.query.Types) > 0 || len(r.query.Types) == 0 || len(accounts) == 1 {
			each = append(each, one)
		}
	}
	return each
}

func (r *reader) accounts(rule *source.Node) (accounts []inventory.Account) {
	var names []*source.Node
	switch one, several := rule.Get("account"), rule.Get("accounts"); {
	case one != nil && several != nil:
		r.Errorf(several.Pos, "give account or accounts, not both")
	case several.IsScalar() && several.Text == "all":
		return r.inv.Accounts
	case len(several.Entries()) > 0:
		names = r.texts(rule, "accounts")
	case r.text(rule, "account") != "":
		names = append(names, one)
	default:
		r.Errorf(rule.Pos, "a rule needs account: the name of one in the inventory; or accounts: a list of them, or all")
	}
	for _, name := range names {
		account, err := reconcile.FindAccount(r.inv.Accounts, strings.TrimSpace(name.Text))
		if err != nil {
			r.Errorf(name.Pos, "%v", err)
		} else if !slices.ContainsFunc(accounts, func(a inventory.Account) bool { return a.Name == account.Name }) {
			accounts = append(accounts, account)
		}
	}
	return accounts
}

func (r *reader) selection(rule *source.Node, accounts []inventory.Account, out *rule) {
	const advice = "give types, scope, projects or tags, or write select: {all: true}"
	n := rule.Get("select")
	if n.IsNull() || n.Kind != source.Map {
		r.Errorf(rule.Pos, "a rule needs select, as a map: %s", advice)
		return
	}
	before := len(r.List)
	n.CheckKeys(&r.List, "select", "all", "types", "scope", "projects", "tags")
	for _, field := range n.Fields {
		if n := field.Value; n.IsNull() || strings.TrimSpace(n.Text) == "" && len(n.Items)+len(n.Fields) == 0 {
			r.Errorf(field.Pos, "%s is empty, which would select more than it seems to; fill it in or leave it out", field.Key)
		}
	}
	for _, name := range r.texts(n, "types") {
		if err := provider.Type(name.Text).Check(accounts...); err != nil {
			r.Errorf(name.Pos, "%v", err)
		}
		out.query.Types = append(out.query.Types, provider.Type(name.Text))
	}
	for _, name := range r.texts(n, "projects") {
		if r.inv.Project(name.Text) == nil {
			var known []string
			for _, project := range r.inv.Projects {
				known = append(known, project.Name)
			}
			r.Errorf(name.Pos, "the inventory has no project %q%s", name.Text, suggest.HintOrList(name.Text, known))
		}
		out.projects = append(out.projects, name.Text)
	}
	out.query.Scope = r.text(n, "scope")
	out.tags = selector.Read(n.Get("tags"), &r.List)
	switch all := r.flag(n, "all"); {
	case r.List[before:].Err() != nil:
	case all && !out.selectsAll():
		r.Errorf(n.Pos, "all: true goes alone; leave it out to narrow by types, scope, projects or tags")
	case !all && out.selectsAll():
		r.Errorf(n.Pos, "select selects nothing: %s", advice)
	}
}

func (r rule) selectsAll() bool {
	return len(r.query.Types) == 0 && r.query.Scope == "" && len(r.tags)+len(r.projects) == 0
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
