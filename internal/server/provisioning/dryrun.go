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
	"github.com/tagplane/tagplane/inventory"
)

// DryRun provisions on paper, with made-up ids and addresses, so that what
// could never be made is refused before anything is. It returns what the clouds
// refuse, and as warnings the properties that they would leave out.
func DryRun(
	ctx context.Context, request *StoredRequest, clouds *Clouds, evaluation *template.Evaluation, resources []*deployment.Resource,
) (problems diag.List, _ error) {
	copies := clone(resources)
	byID := byInstance(copies)
	waves := InWaves(copies)
	var final *template.Evaluation
	if len(waves) > 1 {
		final = request.evaluateAsMade(clouds.inv, resources)
	}
	specsOf := func(wave []*deployment.Resource) (map[string]resourceSpec, error) {
		readsItself := func(r *deployment.Resource) bool { return instanceOf(final, r.Instance.ID()).ReadsItself }
		if final != nil && !slices.ContainsFunc(wave, readsItself) {
			return request.specsIn(final, clouds.inv, byID, wave)
		}
		return request.specs(clouds.inv, copies, wave)
	}
	for _, wave := range waves {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		specs, err := specsOf(wave)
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

// evaluateAsMade evaluates the template as it would be at the end. A resource that
// reads only earlier waves sees the same at its turn, so a long chain needs no
// evaluation for each link. It returns nil unless all other resources that are read
// come earlier, and have their names.
func (r *StoredRequest) evaluateAsMade(inv *inventory.Inventory, resources []*deployment.Resource) *template.Evaluation {
	made := clone(resources)
	for _, res := range made {
		pretendMade(res)
	}
	final, err := r.evaluate(inv, made)
	if err != nil {
		return nil
	}
	waves := WavesOf(final.Instances)
	for _, res := range resources {
		if res.Handle.Name == "" || res.Wave != waves[res.Instance.Name] || instanceOf(final, res.Instance.ID()) == nil {
			return nil
		}
	}
	for i := range final.Instances {
		in := &final.Instances[i]
		if slices.ContainsFunc(in.DependsOn, func(name string) bool { return waves[name] >= waves[in.ID.Name] }) {
			return nil
		}
	}
	return final
}

func clone(resources []*deployment.Resource) []*deployment.Resource {
	copies := make([]*deployment.Resource, len(resources))
	for i, r := range resources {
		copies[i] = new(*r)
	}
	return copies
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
