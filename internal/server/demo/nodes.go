package demo

import (
	"context"
	"time"

	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
	"github.com/tagplane/tagplane/internal/node/nodeinfo"
)

// Nodes makes up a small cluster, in which three nodes need attention.
func (account) Nodes(_ context.Context, now time.Time) ([]nodeinfo.Node, error) {
	control := wellNode("control-1", now)
	control.Role = catalog.ControlPlane
	control.MachineType = catalog.HetznerCloud
	control.RootServer = false
	control.KVM = false
	delete(control.Health, catalog.Disks)
	for domain, report := range control.Health {
		report.Off = []catalog.Domain{catalog.Disks}
		control.Health[domain] = report
	}

	gpu := wellNode("gpu-1", now)
	gpu.GPU = true
	storage := gpu.Health[catalog.Storage]
	storage.Filesystems[1].UsedPercent = 88
	storage.Filesystems[1].Note(health.Warning, "88%% full")
	storage.Include("/var/lib/kubelet", storage.Filesystems[1].Verdict)
	gpu.Health[catalog.Storage] = storage

	worn := wellNode("worker-2", now)
	disks := worn.Health[catalog.Disks]
	disks.Disks[1].Note(health.Failing, "its SMART self-assessment failed")
	disks.Include("/dev/nvme1", disks.Disks[1].Verdict)
	worn.Health[catalog.Disks] = disks
	worn.TaintedFor = []string{catalog.Disks.Condition()}

	fresh := wellNode("worker-3", now)
	fresh.Ready = false
	fresh.Kubelet.Note(health.Failing, "NotReady: container runtime network not ready: cni plugin not initialized")

	nodes := []nodeinfo.Node{control, gpu, wellNode("worker-1", now), worn, fresh}
	for i := range nodes {
		nodes[i].Judge()
	}
	return nodes, nil
}

func wellNode(name string, now time.Time) nodeinfo.Node {
	fine := health.Fine()
	documents := map[catalog.Domain]health.Document{
		catalog.Storage: {Summary: "2 filesystems", Filesystems: []health.Filesystem{
			{Path: "/", Type: "ext4", Verdict: fine, SizeBytes: 100 << 30, UsedPercent: 31},
			{Path: "/var/lib/kubelet", Type: "xfs", Verdict: fine, SizeBytes: 800 << 30, UsedPercent: 54},
		}},
		catalog.Disks: {Summary: "2 disks", Disks: []health.Disk{{Device: "/dev/nvme0", Verdict: fine}, {Device: "/dev/nvme1", Verdict: fine}}},
		catalog.Certs: {Summary: "1 certificate", Certificates: []health.Certificate{
			{Path: "/var/lib/kubelet/pki/kubelet.crt", Verdict: fine, NotAfter: now.AddDate(0, 7, 0)},
		}},
		catalog.Tamper: {Summary: "no watched file has changed"},
		catalog.Services: {Summary: "2 units", Units: []health.Unit{
			{Name: "containerd.service", Verdict: fine, State: "active"}, {Name: "kubelet.service", Verdict: fine, State: "active"},
		}},
	}
	node := nodeinfo.Node{
		Name: name, Role: catalog.Worker, Ready: true, Kubelet: fine, Region: "eu-central", Zone: "fsn1-dc14",
		MachineType: catalog.BareMetal, RootServer: true, KVM: true, TPM: true, Health: map[catalog.Domain]nodeinfo.Report{},
	}
	for domain, document := range documents {
		document.Version = health.Version
		document.CheckedAt = now.Add(-time.Minute)
		document.Verdict = fine
		node.Health[domain] = nodeinfo.Report{Document: document}
	}
	return node
}
