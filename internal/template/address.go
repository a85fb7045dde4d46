package template

import (
	"cmp"
	"net/netip"
	"strings"

	"github.com/tagplane/tagplane/internal/template/expr"
)

// readAddress reads how an interface gets its address. One that is not known is
// no error: it is often typed in by the requester, and left unchecked until then.
func (in *instanceState) readAddress(entry expr.Value, nic *Interface) {
	assignment := entry.Get("assignment")
	address := entry.Get("address")
	if assignment.IsNull() && address.IsNull() || hasFailed(assignment) || hasFailed(address) {
		return
	}
	e := in.e
	e.refusable = e.refusable.Union(assignment.Marks()).Union(address.Marks())
	e.addressing = e.addressing.Union(assignment.Marks()).Union(address.Marks())
	word := strings.ToLower(strings.TrimSpace(assignment.Spelling()))
	text := strings.TrimSpace(address.Spelling())
	if assignment.IsNull() {
		word = ""
	}
	var err error
	switch {
	case assignment.Marks().Secret:
		e.refuseSecret(assignment, "the assignment of an interface", in.id.Name)
	case word == "dynamic":
	case assignment.Why() == nil && word != "static" && word != "":
		e.report(errorf(BadValue, assignment.Pos(), "the assignment of an interface of %s is static or dynamic, not %q", in.id.Name, word))
	case assignment.Why() != nil || address.Why() != nil:
		nic.Static = true
		nic.AddressUnknown = cmp.Or(assignment.Why(), address.Why())
	case address.Marks().Secret:
		e.refuseSecret(address, "the address of an interface", in.id.Name)
	case address.IsNull() || text == "":
		nic.Static = word == "static"
	default:
		nic.Static = true
		if nic.Address, err = netip.ParseAddr(text); err != nil || nic.Address.Zone() != "" {
			e.report(errorf(BadValue, address.Pos(), "the address of an interface of %s must be an IP address, not %q", in.id.Name, text))
		}
	}
}
