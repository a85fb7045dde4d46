package deploy

import (
	"context"
	"errors"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
)

// dryRun provisions on paper, with made-up ids and addresses, so that what
// could never be made is refused before anything is.
func (p *plan) dryRun(ctx context.Context, recipe *recipe, clouds *clouds) error {
	copies := make([]*resource, len(p.resources))
	for i, r := range p.resources {
		copies[i] = new(*r)
	}
	for _, wave := range inWaves(copies) {
		if err := ctx.Err(); err != nil {
			return err
		}
		orders, err := recipe.orders(clouds.inv, copies, wave)
		if err != nil {
			return apitypes.Invalid.Wrap(problemsIn(err))
		}
		for _, r := range wave {
			cloud, err := clouds.provisioner(ctx, r)
			if err == nil {
				err = orders[r.Name].check(cloud)
			}
			for _, problem := range diag.From(err) {
				pos := instanceOf(p.decision.Request.Evaluation, r.Instance.id()).Pos
				p.cannotf(pos, "%s cannot be made: %s", r.Instance.Name, recipe.mask(problem.Error()))
			}
			r.pretendMade()
		}
	}
	return nil
}

// dryRunSize is how many instances dryRun evaluates: all of them, for each wave.
func (p *plan) dryRunSize() int {
	return len(inWaves(p.resources)) * len(p.decision.Request.Evaluation.Instances)
}

// problemsIn returns the problems that err wraps, so that they keep their places.
func problemsIn(err error) error {
	if problems, ok := errors.AsType[diag.List](err); ok {
		return problems
	}
	return err
}

func (r *resource) pretendMade() {
	r.Stage, r.Handle.CloudID = Active, r.Handle.ID
	if r.isMachine() {
		example := netip.AddrFrom4([4]byte{192, 0, 2, 1})
		nic := provider.Interface{MAC: "00:00:5e:00:53:01", Address: example, PublicAddress: example}
		r.Machine = &provider.Machine{Interfaces: slices.Repeat([]provider.Interface{nic}, max(len(r.Interfaces), 1))}
	}
}
