package web

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

const nodesLifetime = 15 * time.Second

type nodesPage struct {
	Clusters      []option
	Cluster, Name string
	Unwell        bool
	Working       bool
	Fault         *alert
	Domains       []catalog.Domain
	Nodes         []nodeinfo.Node
	Pager         pager
}

func (v *visit) nodes(cluster string) ([]nodeinfo.Node, bool, error) {
	service := v.Service
	who := v.who
	return await(v, topic{subject: "nodes " + cluster, keep: nodesLifetime}, func(ctx context.Context) ([]nodeinfo.Node, error) {
		return service.Nodes(ctx, who, cluster)
	})
}

func showNodes(v *visit) error {
	clusters, err := v.Service.Clusters(v.ctx, v.who)
	if err != nil {
		return err
	}
	p := &nodesPage{Name: strings.TrimSpace(v.form.Get("name")), Unwell: v.form.Has("unwell"), Domains: catalog.Domains()}
	if len(clusters) > 0 {
		p.Cluster = cmp.Or(v.form.Get("cluster"), clusters[0])
		p.Clusters = options("", p.Cluster, clusters)
		p.list(v)
	}
	return v.show(page{Name: "nodes", Title: "Nodes", Body: p, Address: v.here(), Refresh: refreshUnless(!p.Working)})
}

// list keeps a cluster's failure within the page, so that another can be chosen.
func (p *nodesPage) list(v *visit) {
	all, ready, err := v.nodes(p.Cluster)
	if err != nil {
		p.Fault = v.alertOf(err)
		return
	}
	p.Working = !ready
	p.Nodes, p.Pager = paged(v, "page", slices.DeleteFunc(slices.Clone(all), func(n nodeinfo.Node) bool {
		return p.Unwell && n.Status == health.OK && len(n.TaintedFor) == 0 || !strings.Contains(n.Name, strings.ToLower(p.Name))
	}))
}

type nodePage struct {
	nodeinfo.Node
	Cluster string
	Working bool
}

func showNode(v *visit) error {
	p := nodePage{Cluster: v.form.Get("cluster")}
	name := v.form.Get("name")
	all, ready, err := v.nodes(p.Cluster)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(all, func(n nodeinfo.Node) bool { return n.Name == name }); i >= 0 {
		p.Node = all[i]
	} else if ready {
		return apitypes.NotFound.Errorf("the cluster %q has no node named %q", p.Cluster, name)
	}
	p.Working = !ready
	return v.show(page{Name: "node", Title: name, Body: p, Refresh: refreshUnless(ready)})
}
