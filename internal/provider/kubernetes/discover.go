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
)

const mebibyte = 1 << 20

func regionOf(labels map[string]string) string {
	return cmp.Or(labels[corev1.LabelTopologyRegion], "default")
}

// Discover implements provider.Discoverer.
func (c *Cluster) Discover(ctx context.Context) (*inventory.Inventory, error) {
	inv := &inventory.Inventory{Accounts: []inventory.Account{c.account}}
	inv.KubernetesZones = []inventory.KubernetesZone{{Meta: inventory.Meta{Name: c.account.Name}, Account: c.account.Name}}
	if err := c.addNodes(ctx, inv); err != nil {
		return nil, err
	}
	if err := provider.WarnDenied(inv, "the nodes look empty, as their use", c.addUse(ctx, inv.Computes)); err != nil {
		return nil, err
	}
	if err := provider.SkipDenied(inv, inventory.StorageProfiles, c.addStorageClasses(ctx, inv)); err != nil {
		return nil, err
	}
	return inv, nil
}

func (c *Cluster) addNodes(ctx context.Context, inv *inventory.Inventory) error {
	regions, others := slices.Clone(c.account.Regions), []string(nil)
	err := kube.Each(ctx, c.client, kube.NodesPath, kube.Query{}, func(node *corev1.Node) {
		region := regionOf(node.Labels)
		if len(c.account.Regions) > 0 && !slices.Contains(c.account.Regions, region) {
			others = append(others, region)
			return
		}
		regions = append(regions, region)
		inv.Computes = append(inv.Computes, computeOf(node, inventory.NewRegion(c.account.Name, region)))
	})
	if slices.Sort(others); len(others) > 0 {
		inv.Warnings.Warningf(diag.Pos{}, "nodes were left out, since the account does not name their regions: %s",
			strings.Join(slices.Compact(others), ", "))
	}
	slices.Sort(regions)
	inv.Accounts[0].Regions = slices.Compact(regions)
	return mark(err)
}

func computeOf(node *corev1.Node, region inventory.Region) inventory.Compute {
	room := amountOf(node.Status.Allocatable)
	compute := inventory.Compute{
		Meta: inventory.Meta{Name: node.Name}, Region: region, Type: inventory.Node,
		Capabilities: provider.Discovered(provider.FromMap(node.Labels)),
		Capacity:     inventory.Size{CPU: room.milliCPU / 1000, MemoryMB: room.bytes / mebibyte, GPU: room.gpu},
	}
	if room.milliCPU > 0 {
		compute.Capacity.CPU = max(compute.Capacity.CPU, 1) // 0 would mean no limit
	}
	ready := slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
	if !ready || node.Spec.Unschedulable {
		compute.Available = new(false)
	}
	return compute
}

// addUse counts each node's pods as its machines, and their requests as its use.
func (c *Cluster) addUse(ctx context.Context, computes []inventory.Compute) error {
	pods, requested := map[string]int64{}, map[string]amount{}
	const live = "spec.nodeName!=,status.phase!=Succeeded,status.phase!=Failed"
	err := kube.Each(ctx, c.client, "/api/v1/pods", kube.Query{Fields: live}, func(pod *corev1.Pod) {
		pods[pod.Spec.NodeName]++
		requested[pod.Spec.NodeName] = requested[pod.Spec.NodeName].plus(requestOf(pod))
	})
	for i := 0; err == nil && i < len(computes); i++ {
		used := requested[computes[i].Name]
		computes[i].Used = inventory.Use{Machines: pods[computes[i].Name], Size: inventory.Size{
			CPU: (used.milliCPU + 999) / 1000, MemoryMB: (used.bytes + mebibyte - 1) / mebibyte, GPU: used.gpu,
		}}
	}
	return mark(err)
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
