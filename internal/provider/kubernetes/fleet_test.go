package kubernetes

import (
	"testing"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/provider/kubernetes/kubernetestest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
)

func TestNodes(t *testing.T) {
	fake := kubernetestest.Start(t)
	fake.Create("gpu-1", providertest.Tags(catalog.Default().GPU.Name+":true"))
	fake.Create("plain", nil)
	nodes, err := open(t, fake).Nodes(t.Context(), time.Now())
	if err != nil || len(nodes) != 2 || nodes[0].Name != "gpu-1" || !nodes[0].GPU || nodes[1].GPU || nodes[0].Status != health.Unknown {
		t.Errorf("got %+v, %v", nodes, err)
	}
}
