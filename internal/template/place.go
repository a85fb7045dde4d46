package template

import (
	"math"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/base/suggest"
	"github.com/tagplane/tagplane/internal/source/tagnode"
	"github.com/tagplane/tagplane/internal/template/expr"
	"github.com/tagplane/tagplane/placement"
	"github.com/tagplane/tagplane/tag"
)

// need notes that placement reads all of v, and reports whether it can.
func (e *evaluator) need(v expr.Value, what, owner string) bool {
	for _, t := range e.options.traces {
		t.Opaque = t.Opaque || !t.isRange && t.In(v)
	}
	return e.needKnown(v, what, owner)
}

// needName is need for a value that is looked up in the inventory's Vocabulary.
func (e *evaluator) needName(v expr.Value, what, owner string) bool {
	e.naming = e.naming.Union(v.Marks())
	return e.needKnown(v, what, owner)
}

func (e *evaluator) needKnown(v expr.Value, what, owner string) bool {
	marks := v.Marks()
	why := v.Why()
	e.reached = e.reached.Union(marks)
	switch {
	case hasFailed(v):
	case marks.Secret:
		e.refuseSecret(v, what, owner)
	case marks.Unparsed() != nil:
		e.report(*marks.Unparsed())
	case why != nil:
		for leaf := range leaves(v, func(v expr.Value) bool { return v.Why() != nil }) {
			why = leaf.Why()
			e.lack(why)
			e.report(needs(why, leaf.Pos(), what, owner))
		}
	default:
		return true
	}
	return false
}

func (e *evaluator) refuseSecret(v expr.Value, what, owner string) {
	for leaf := range leaves(v, func(v expr.Value) bool { return v.Marks().Secret }) {
		e.report(errorf(SecretValue, leaf.Pos(), "%s of %s is made from a secret, which would be shown; use a value that is not secret", what, owner))
	}
}

// needShape is need for a list or a map of which placement reads only some parts.
func (in *instanceState) needShape(v expr.Value, what string) bool {
	if v.Kind() == expr.KindList || v.Kind() == expr.KindMap {
		v = v.Outline()
	}
	return in.e.need(v, what, in.id.Name)
}

// read returns what placement and tagging take from an instance.
func (in *instanceState) read() Instance {
	r := in.of
	out := Instance{Pos: r.Pos, Tags: in.tags(in.property("tags"))}
	in.e.watchTags(in.property("tags"))
	out.Type = r.Type
	out.PerInstance = in.allocatePerInstance()
	if r.kind == placement.Other {
		out.Constraints = in.unusedConstraints()
		return out
	}
	before := len(in.e.problems)
	out.Constraints = in.constraints(in.property("constraints"), r.kind == placement.Machine)
	if r.kind.IsHelper() {
		out.AccountType = in.accountType()
		out.GroupID = in.text("groupId")
	}
	switch r.kind {
	case placement.Machine:
		in.readMachine(&out)
	case placement.Network, placement.NetworkHelper:
		out.NetworkType = placement.NetworkType(in.word("networkType", "existing", "public", "private", "outbound", "routed"))
	case placement.Volume:
		out.StorageGB = in.gigabytes(in.property("capacityGb"), "capacityGb")
		out.Storage = in.storageRules(in.property, placement.StorageRules{})
	case placement.SecurityGroupHelper:
		out.Existing = len(out.Constraints) > 0
	case placement.SecurityGroup:
		out.Existing = in.word("securityGroupType", "new", "existing") == "existing"
		if out.Existing && len(out.Constraints) == 0 && len(in.e.problems) == before && in.property("constraints").Why() == nil {
			in.e.report(errorf(BadValue, r.Pos, "the existing security group %s needs constraints, which say which one it is", r.Name))
		}
	case placement.LoadBalancer:
		out.Links = append(in.links(in.property("instances"), "instances", placement.Machine), in.links(in.property("network"), "network", placement.Network)...)
	case placement.FlavorHelper:
		out.Flavor = in.text("flavor")
	case placement.ImageHelper:
		out.Image = in.text("image")
	}
	return out
}

func (in *instanceState) readMachine(out *Instance) {
	out.Flavor = in.text("flavor")
	out.Image = in.text("image")
	out.CPU = in.size("cpuCount")
	out.MemoryMB = in.size("totalMemoryMB")
	out.GPU = in.size("gpuCount")
	out.Storage = in.storageRules(in.property, placement.StorageRules{})
	in.eachNeeded(in.property("storage"), "storage", func(storage expr.Value) { in.readStorage(storage, out) })
	in.eachNeeded(in.property("networks"), "networks", func(entry expr.Value) { in.readInterface(entry, out) })
	in.eachNeeded(in.property("attachedDisks"), "attachedDisks", func(entry expr.Value) {
		if entry.Kind() == expr.KindMap && entry.Link() == nil {
			entry = entry.Get("source")
		}
		out.Disks = append(out.Disks, in.links(entry, "attachedDisks", placement.Volume)...)
	})
	out.Links = append(out.Links, out.Disks...)
}

func (in *instanceState) constraints(v expr.Value, mayBeApart bool) tag.Constraints {
	if !in.e.needName(v, "a constraint", in.id.Name) {
		if marks := v.Marks(); marks.Secret || marks.Unparsed() != nil {
			return nil
		}
		// Those that are known can still prove that there is no place.
		v = expr.List(slices.DeleteFunc(slices.Collect(entries(v)), func(entry expr.Value) bool { return entry.Why() != nil })...)
	}
	list, problems := in.readConstraints(v, mayBeApart)
	for _, problem := range problems {
		in.e.report(problem.WithCode(BadConstraint))
	}
	if len(list) > tag.MaxConstraints {
		in.e.report(errorf(BadConstraint, list[tag.MaxConstraints].Pos, "%s has more constraints than the limit of 1,000", in.id.Name))
		return nil
	}
	return list
}

func (in *instanceState) readConstraints(v expr.Value, mayBeApart bool) (list tag.Constraints, problems diag.List) {
	read := tagnode.AppendConstraints
	if mayBeApart {
		read = tagnode.AppendMachineConstraints
	}
	for entry := range entries(v) {
		const stepsPerConstraint = 16
		if !in.e.within(in.e.engine.Spend(stepsPerConstraint), entry.Pos()) {
			break
		}
		list = read(list, entry.Node(), &problems)
	}
	return list, problems
}

// unusedConstraints reads the constraints of a type that is not placed, only so
// that placement can warn of them. Such a type may mean something else by the word.
func (in *instanceState) unusedConstraints() tag.Constraints {
	v := in.property("constraints")
	if v.Marks().Secret {
		in.e.refuseSecret(v, "a constraint", in.id.Name)
		return nil
	}
	list, problems := in.readConstraints(v, true)
	if len(list) == 0 && len(problems) > 0 {
		in.e.report(warningf(Ignored, v.Pos(), "%s is a %s, which is not placed, so its constraints are not checked", in.id.Name, in.of.Type))
	}
	return list
}

func (in *instanceState) allocatePerInstance() bool {
	return in.flag(in.e.eval(in.of.perInstance, in), "allocatePerInstance")
}

func (in *instanceState) flag(v expr.Value, name string) bool {
	if !in.e.need(v, name, in.id.Name) || v.IsNull() {
		return false
	}
	truth, ok := v.Node().Bool()
	if !ok {
		in.e.report(errorf(BadValue, v.Pos(), "%s of %s must be true or false, not %s", name, in.id.Name, v.Describe()))
	}
	return truth
}

func (in *instanceState) text(name string) string { return in.textOf(in.property(name), name) }

func (in *instanceState) textOf(v expr.Value, name string) string {
	need := in.e.need
	if name == "flavor" || name == "image" {
		need = in.e.needName
	}
	if !need(v, "the "+name, in.id.Name) || v.IsNull() {
		return ""
	}
	if !v.IsScalar() {
		in.e.report(errorf(BadValue, v.Pos(), "the %s of %s must be text, not %s", name, in.id.Name, v.Kind()))
		return ""
	}
	return strings.TrimSpace(v.Spelling())
}

// word reads a property that is one of a few words, in any letter case. The first is the default.
func (in *instanceState) word(name string, words ...string) string {
	text := in.text(name)
	if word := strings.ToLower(text); slices.Contains(words, word) {
		return word
	}
	if text != "" {
		in.e.report(errorf(BadValue, in.property(name).Pos(), "%s cannot be %q%s", name, text, suggest.HintOrList(text, words)))
	}
	return words[0]
}

func (in *instanceState) amount(v expr.Value, name string, whole bool) *int64 {
	if !in.e.needAmount(v, "the "+name, in.id.Name) || v.IsNull() || v.Kind() == expr.KindText && strings.TrimSpace(v.Reveal()) == "" {
		return nil
	}
	f, ok := v.Float()
	switch {
	case !ok || f < 0 || f > placement.MaxSize:
		in.e.report(errorf(BadValue, v.Pos(), "the %s of %s must be a number from 0 to 1,000,000,000, not %s", name, in.id.Name, v.Describe()))
	case whole && f != math.Trunc(f):
		in.e.report(errorf(BadValue, v.Pos(), "the %s of %s must be a whole number, not %s", name, in.id.Name, v.Describe()))
	default:
		return new(int64(math.Ceil(f)))
	}
	return nil
}

func (in *instanceState) size(name string) *int64 { return in.amount(in.property(name), name, true) }

func (in *instanceState) gigabytes(v expr.Value, name string) int64 {
	if size := in.amount(v, name, false); size != nil {
		return *size
	}
	return 0
}
