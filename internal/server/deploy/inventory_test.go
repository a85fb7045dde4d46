package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
)

func TestRevisions(t *testing.T) {
	t.Parallel()
	r := deploytest.New(t, storetest.SQLite(t))
	apply := func(base int64, texts ...string) (*deploy.Applied, error) {
		return r.Engine.Apply(t.Context(), deploy.Application{Files: deploytest.Files(texts...), Base: &base})
	}
	_, err := r.Engine.Simulate(t.Context(), deploytest.Request("a", deploytest.Machine))
	r.Refuses(err, apitypes.Conflict, "tagplane apply")
	_, err = apply(0, "zones: [{name: z, region: no/where}]")
	r.Refuses(err, apitypes.Invalid, "a.yaml:1:")
	_, err = apply(0, deploytest.Estate, "hooks: [{name: h, topic: compute.removal.pre, file: engine.go}]")
	r.Refuses(err, apitypes.Invalid, "was not sent")

	r.Apply(deploytest.Estate)
	again, err := apply(0, deploytest.Estate)
	r.Must(err)
	equal(t, "the same again", fmt.Sprint(again.Revision.Number, again.Unchanged), "1 true")
	_, err = apply(0, deploytest.Estate, deploytest.Leases)
	r.Refuses(err, apitypes.Conflict, "revision 1, not 0")
	_, err = apply(1, deploytest.Estate, deploytest.Leases)
	r.Must(err)
	_, files, err := r.Engine.Revision(t.Context(), 1)
	r.Must(err)
	equal(t, "files", files, deploytest.Files(deploytest.Estate))
	_, _, err = r.Engine.Revision(t.Context(), 3)
	r.Refuses(err, apitypes.NotFound, "revision 3")
}

func TestWhatIsInUseCannotBeRemoved(t *testing.T) {
	r := rig(t)
	id := r.Deploy(reserving("shop", deploytest.Shop))
	renamed := func(name string) string { return strings.ReplaceAll(deploytest.Estate, name, name+"2") }
	for name, want := range map[string]string{
		"name: one": `compute "one" of vc/dc1`, "london": `zone "london"`, "lan": `network "lan" of vc/dc1`,
		"web": `project "web"`, "edge": `account "edge"`, "open-https": `security group "open-https" of vc/dc1`,
	} {
		preview, err := r.Engine.Preview(t.Context(), deploytest.Files(renamed(name)))
		r.Must(err)
		equal(t, "preview", fmt.Sprint(preview.InUse), "["+want+" is used by web/shop]")
		_, err = r.Engine.Apply(t.Context(), deploy.Application{Files: deploytest.Files(renamed(name))})
		r.Refuses(err, apitypes.Conflict, want)
	}
	r.Apply(strings.ReplaceAll(renamed("ubuntu"), "{cpu: 4}", "{cpu: 1}"))
	equal(t, "used, although over the new capacity", r.Used().CPU, 3)
	r.Delete(id)
	r.Apply(renamed("london"))
}

func TestOurMachinesAreCountedOnceAfterAnImport(t *testing.T) {
	r := rig(t)
	made, reserved := r.Deploy(deploytest.Request("made", deploytest.Machine)), r.Deploy(reserving("reserved", deploytest.Machine))
	r.Step(made, store.Ready)
	// The import saw both of ours, and one of another server's.
	imported := func(compute, note string) string {
		const format = "computes: [{name: %s, region: vc/dc1, used: {machines: 3, cpu: 3}, managed: [%s, %s, foreign]}] # %s\n" +
			"machines: [{name: made, region: vc/dc1, compute: %[1]s, cpu: 1, tags: ['tagplane.id:%[2]s']}, {name: other, region: vc/dc1, compute: %[1]s, cpu: 1}]"
		return fmt.Sprintf(format,
			compute, r.Show(made).Resources[0].Handle.ID, r.Show(reserved).Resources[0].Handle.ID, note)
	}
	used := func(what string, want int64) {
		t.Helper()
		equal(t, what+", here and after a restart", []int64{r.Used().CPU, r.Replica().Used().CPU}, []int64{want, want})
	}
	r.Apply(deploytest.Estate, imported("two", ""))
	used("seen on another compute", 5)
	r.Apply(deploytest.Estate, imported("one", ""))
	used("seen where they are reserved", 3)

	r.Delete(made)
	r.Step(made, store.Deleted)
	r.Delete(reserved)
	used("deleted", 1)
	r.Apply(deploytest.Estate, imported("one", "the other tool has not removed its machine"))
	used("one outlived its reservation", 2)
}
