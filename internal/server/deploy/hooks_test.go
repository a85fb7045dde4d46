package deploy_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/hook/remote"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/server/bundle"
	"github.com/tagplane/tagplane/internal/server/deploy"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/placement"
)

func TestEveryTopicReachesAnIntegrationOnce(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	var heard []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Topic         string
			ResourceNames []string
			Tags          map[string]string
		}
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil || r.Header.Get("Tagplane-Signature") == "" {
			t.Errorf("an unsigned or broken call: %v", err)
		}
		mu.Lock()
		defer mu.Unlock()
		heard = append(heard, fmt.Sprint(body.Topic, body.ResourceNames, body.Tags["last"]))
		_, _ = fmt.Fprintf(w, `{"tags": {"last": %q}}`, body.Topic)
	}))
	defer server.Close()
	r := deploytest.New(t, storetest.SQLite(t), func(c *deploy.Config) {
		c.Remote = remote.Client{Env: provider.Env{Getenv: func(string) string { return "a signing key" }}, Now: c.Now}
	})
	hooks := fmt.Sprintf("integrations: [{name: cmdb, url: %q, secretEnv: KEY}]\nhooks:\n", server.URL)
	for _, topic := range inventory.Topic("").Choices() {
		hooks += fmt.Sprintf("  - {name: %s, topic: %[1]s, integration: cmdb}\n", topic)
	}
	r.Apply(deploytest.Estate, hooks)

	id := r.Deploy(deploytest.Request("a", machine("name: vm1", "")))
	r.Step(id, store.Ready)
	thing := r.Cloud.Things()[0]
	equal(t, "at creation, now, and in NSX",
		[][]string{thing.Spec.Tags.Values("last"), thing.Tags.Values("last"), thing.NSX.Values("last")},
		[][]string{{"compute.provision.pre"}, {"compute.provision.post"}, {"compute.provision.post"}})
	r.Delete(id)
	r.Step(id, store.Deleted)
	equal(t, "heard", heard, []string{
		"compute.reservation.pre[vm1]", "compute.allocation.pre[vm1]compute.reservation.pre", "compute.provision.pre[vm1]compute.allocation.pre",
		"compute.provision.post[vm1]compute.provision.pre", "compute.removal.pre[vm1]compute.provision.post",
	})

	server.Close()
	_, err := r.Engine.Deploy(t.Context(), deploytest.Request("b", deploytest.Machine))
	r.Refuses(err, apitypes.Upstream, "compute.reservation.pre")
}

func TestAHookNamesTheMachineAndBriefsALaterOne(t *testing.T) {
	r := rig(t, `hooks:
  - {name: early, topic: compute.allocation.pre, script: "resourceNames = ['lon-01']; customProperties = {rack: 'r7'}"}
  - {name: late, topic: compute.provision.post, script: "p = inputProperties.customProperties; tags = {k: p.rack + p.isSimulate}"}`)
	r.Step(r.Deploy(deploytest.Request("a", deploytest.Machine)), store.Ready)
	thing := r.Cloud.Things()[0]
	equal(t, "name and tag", append(thing.Tags.Values("k"), thing.Spec.Name), []string{"r7false", "lon-01"})
}

func TestAProgramThatIsNotAllowedRefusesADeployment(t *testing.T) {
	r := rig(t)
	files := deploytest.Files(deploytest.Estate, "hooks: [{name: cmdb, topic: compute.removal.pre, file: cmdb.py}]")
	files.Scripts = []bundle.File{{Name: "cmdb.py", Data: []byte("def handler(context, inputs): pass")}}
	_, err := r.Engine.Apply(t.Context(), deploy.Application{Files: files})
	r.Must(err)
	_, err = r.Engine.Deploy(t.Context(), deploytest.Request("a", deploytest.Machine))
	r.Refuses(err, apitypes.Refused, "--allow-programs")
}

func throwing(topics ...inventory.Topic) string {
	hooks := "hooks:\n"
	for _, topic := range topics {
		hooks += fmt.Sprintf("  - {name: %s, topic: %[1]s, script: 'System.log(\"looking\"); throw \"not today\"'}\n", topic)
	}
	return hooks
}

func TestAFailingHook(t *testing.T) {
	r := rig(t, throwing(inventory.ProvisionPre))
	result, err := r.Engine.Deploy(t.Context(), deploytest.Request("a", deploytest.Machine))
	r.Must(err)
	if result.Deployment != nil || result.Document.Status != placement.Failed || r.Used().Machines != 0 {
		t.Errorf("before provisioning: %+v", result)
	}

	r.Apply(deploytest.Estate, throwing(inventory.ProvisionPost, inventory.RemovalPre))
	detail := r.Step(r.Deploy(deploytest.Request("a", deploytest.Machine)), store.Failed)
	mentions(t, detail.Cause, "compute.provision.post", "not today")
	mentions(t, strings.Join(detail.Notes, "\n"), "looking", "compute.removal.pre")
	equal(t, "left after the rollback", len(r.Cloud.Things()), 0)

	r.Apply(deploytest.Estate, throwing(inventory.RemovalPre))
	id := r.Deploy(deploytest.Request("b", deploytest.Machine))
	r.Step(id, store.Ready)
	r.Delete(id)
	mentions(t, r.Step(id, store.Deleting).Problem, "not today")
	equal(t, "left while the hook objects", len(r.Cloud.Things()), 1)
	r.Apply(deploytest.Estate)
	r.Delete(id)
	r.Step(id, store.Deleted)
}
