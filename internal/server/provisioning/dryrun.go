package provisioning

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/template"
)

// DryRun provisions on paper, with made-up ids and addresses, so that what
// could never be made is refused before anything is. It returns what the clouds
// refuse, and as warnings the properties that they would leave out.
func DryRun(
	ctx context.Context, request *StoredRequest, clouds *Clouds, evaluation *template.Evaluation, resources []*deployment.Resource,
) (problems diag.List, _ error) {
	copies := make([]*deployment.Resource, len(resources))
	for i, r := range resources {
		copies[i] = new(*r)
	}
	for _, wave := range InWaves(copies) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		specs, err := request.specs(clouds.inv, copies, wave)
		if err != nil {
			return nil, apitypes.Invalid.Wrap(problemsIn(err))
		}
		for _, r := range wave {
			pos := instanceOf(evaluation, r.Instance.ID()).Pos
			cloud, err := clouds.provisioner(ctx, r)
			if err == nil {
				err = specs[r.Name].check(cloud)
				for _, problem := range specs[r.Name].review(cloud) {
					problem.Pos = cmp.Or(problem.Pos, pos)
					problem.Message = fmt.Sprintf("%s on the account %q: %s", r.Instance.Name, r.Handle.Region.Account(), problem.Message)
					problems.Add(problem)
				}
			}
			for _, problem := range diag.From(err) {
				problems.Errorf(pos, "%s cannot be made: %s", r.Instance.Name, request.Mask(problem.Error()))
			}
			pretendMade(r)
		}
	}
	return problems, nil
}

// problemsIn returns the problems that err wraps, so that they keep their places.
func problemsIn(err error) error {
	if problems, ok := errors.AsType[diag.List](err); ok {
		return problems
	}
	return err
}

func pretendMade(r *deployment.Resource) {
	r.Stage = deployment.Active
	r.Handle.CloudID = r.Handle.ID
	if r.IsMachine() {
		example := netip.AddrFrom4([4]byte{192, 0, 2, 1})
		nic := provider.Interface{MAC: "00:00:5e:00:53:01", Address: example, PublicAddress: example}
		r.Machine = &provider.Machine{Interfaces: slices.Repeat([]provider.Interface{nic}, max(len(r.Interfaces), 1))}
	}
}
