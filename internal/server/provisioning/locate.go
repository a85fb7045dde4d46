package provisioning

import (
	"context"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/deployment"
)

// reach returns the provider of a resource that may exist, once it is sure that
// the account still leads to the cloud that the resource was made in. Only then
// does "not found" mean that it is gone.
func (t *task) reach(ctx context.Context, r *deployment.Resource) (provider.Provisioner, error) {
	cloud, err := t.clouds.provisioner(ctx, r)
	if err != nil {
		return nil, err
	}
	now, err := t.clouds.identity(ctx, r)
	if err != nil {
		return nil, err
	}
	match := r.Cloud.Compare(now)
	switch {
	case match == provider.SameCloud, r.Stage == deployment.Planned:
		return cloud, nil
	case match == provider.OtherCloud:
		return nil, misled(r, now)
	}
	found, err := find(ctx, cloud, r)
	switch {
	case err != nil:
		return nil, err
	case found && (now.ID != "" || r.Cloud.ID == ""):
		return cloud, t.recordResult(ctx, r, func(r *deployment.Resource) { r.Cloud = now })
	case found, r.Cloud == now && (r.Handle.CloudID == "" || r.DeleteSent):
		// A cloud that gives no id is believed where absence is what we expect.
		return cloud, nil
	}
	return nil, misled(r, now)
}

// identify looks for the resources that have no cloud recorded. It cannot fail
// the deployment: the next work on them looks again.
func (t *task) identify(ctx context.Context) {
	err := t.each(ctx, t.resources, func(ctx context.Context, r *deployment.Resource) (err error) {
		if r.Exists() && r.Cloud == (provider.Identity{}) {
			_, err = t.reach(ctx, r)
		}
		return err
	})
	if err != nil {
		t.runner.config.Logger.WarnContext(ctx, "looking for a deployment's cloud failed", t.record.LogAttrs("error", t.explain(err))...)
	}
}

func find(ctx context.Context, cloud provider.Provisioner, r *deployment.Resource) (found bool, err error) {
	if r.IsMachine() {
		_, found, err = cloud.FindMachine(ctx, r.Handle)
	} else {
		_, found, err = cloud.FindVolume(ctx, r.Handle)
	}
	return found, err
}

func misled(r *deployment.Resource, now provider.Identity) error {
	const advice = "mend the account's endpoint or credentials, or if it is gone for good, have an administrator delete the deployment with --force"
	account := r.Handle.Region.Account()
	if r.Cloud.ID == "" {
		return deployment.Blockedf("%s is not in %s, and nothing says that it was made there, so it may still exist: %s",
			r.Handle.Name, now, advice)
	}
	return deployment.Blockedf("%s was made in %s, but the account %q now leads to %s, so it may still exist: %s",
		r.Handle.Name, r.Cloud, account, now, advice)
}

// markGone records that someone else has removed a resource from its cloud.
func (t *task) markGone(ctx context.Context, r *deployment.Resource) error {
	if r.Gone {
		return nil
	}
	t.notef("%s: %s was already gone: it no longer exists in %s", r.Name, r.Handle.Name, r.Cloud)
	return t.recordResult(ctx, r, func(r *deployment.Resource) { r.Gone = true })
}
