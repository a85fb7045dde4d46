package kubernetes

import (
	"cmp"
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func regionOf(labels map[string]string) string {
	return cmp.Or(labels[corev1.LabelTopologyRegion], "default")
}

// Discover implements provider.Discoverer.
func (c *Cluster) Discover(ctx context.Context) (*inventory.Inventory, error) {
	inv := &inventory.Inventory{Accounts: []inventory.Account{c.account}}
	inv.KubernetesZones = []inventory.KubernetesZone{{Meta: inventory.Meta{Name: c.account.Name}, Account: c.account.Name}}
	use, err := c.readUse(ctx)
	if err := provider.WarnDenied(inv, "the nodes look empty, as their use", err); err != nil {
		return nil, err
	}
	if err := c.addNodes(ctx, inv, use); err != nil {
		return nil, err
	}
	if err := provider.SkipDenied(inv, inventory.StorageProfiles, c.addStorageClasses(ctx, inv)); err != nil {
		return nil, err
	}
	return inv, nil
}

func (c *Cluster) addNodes(ctx context.Context, inv *inventory.Inventory, use map[string]nodeUse) error {
	regions := slices.Clone(c.account.Regions)
	var others []string
	err := kube.Each(ctx, c.client, kube.NodesPath, kube.Query{}, func(node *corev1.Node) {
		region := regionOf(node.Labels)
		if len(c.account.Regions) > 0 && !slices.Contains(c.account.Regions, region) {
			others = append(others, region)
			return
		}
		regions = append(regions, region)
		inv.Computes = append(inv.Computes, computeOf(node, inventory.NewRegion(c.account.Name, region), use[node.Name]))
	})
	if slices.Sort(others); len(others) > 0 {
		inv.Warnings.Warningf(diag.Pos{}, "nodes were left out, since the account does not name their regions: %s",
			strings.Join(slices.Compact(others), ", "))
	}
	slices.Sort(regions)
	inv.Accounts[0].Regions = slices.Compact(regions)
	return mark(err)
}

func computeOf(node *corev1.Node, region inventory.Region, use nodeUse) inventory.Compute {
	pods, limited := node.Status.Allocatable[corev1.ResourcePods]
	compute := inventory.Compute{
		Meta: inventory.Meta{Name: node.Name}, Region: region, Type: inventory.Node,
		Capabilities: provider.Discovered(provider.FromMap(node.Labels)),
		Dedicated:    dedicatedBy(node.Spec.Taints),
		MaxMachines:  pods.Value(),
		Used:         inventory.Use{Machines: use.pods},
	}
	compute.Capacity, compute.Used.Size = room(amountOf(node.Status.Allocatable), use.requested)
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if !ready || node.Spec.Unschedulable || limited && pods.IsZero() {
		compute.Available = new(false)
	}
	return compute
}

// dedicatedBy returns the taints that a pod must tolerate, as the tags that a machine must ask for.
func dedicatedBy(taints []corev1.Taint) (dedicated tag.Set) {
	for _, taint := range taints {
		if taint.Effect == corev1.TaintEffectNoSchedule || taint.Effect == corev1.TaintEffectNoExecute {
			dedicated = tag.Union(dedicated, provider.FromMap(map[string]string{taint.Key: taint.Value}))
		}
	}
	return dedicated
}

// nodeUse is what a node's pods take of it.
type nodeUse struct {
	pods      int64
	requested amount
}

func (c *Cluster) readUse(ctx context.Context) (map[string]nodeUse, error) {
	const live = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
	use := map[string]nodeUse{}
	err := kube.Each(ctx, c.client, "/api/v1/pods", kube.Query{Fields: live}, func(pod *corev1.Pod) {
		before := use[pod.Spec.NodeName]
		use[pod.Spec.NodeName] = nodeUse{before.pods + 1, before.requested.plus(requestOf(pod))}
	})
	if err != nil {
		return nil, mark(err)
	}
	return use, nil
}

func (c *Cluster) addStorageClasses(ctx context.Context, inv *inventory.Inventory) error {
	const classes = "/apis/storage.k8s.io/v1/storageclasses"
	return mark(kube.Each(ctx, c.client, classes, kube.Query{OnlyMetadata: true}, func(class *metav1.PartialObjectMetadata) {
		for _, region := range inv.Accounts[0].Regions {
			inv.StorageProfiles = append(inv.StorageProfiles, inventory.StorageProfile{
				Meta: inventory.Meta{Name: class.Name}, Region: inventory.NewRegion(c.account.Name, region),
				Capabilities: provider.Discovered(provider.FromMap(class.Labels)),
				Default:      class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true",
			})
		}
	}))
}
