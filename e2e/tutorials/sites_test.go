//go:build e2e && unix

package tutorials

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/node/host/hosttest"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/provider/vsphere/vspheretest"
	"github.com/tagplane/tagplane/internal/testkit/kubetest"
	"github.com/tagplane/tagplane/internal/testkit/process"
	"github.com/tagplane/tagplane/tag"
)

// ariaSite is VCF Automation 9 over a vCenter that calls everything otherwise, and has one machine more.
func ariaSite(t *testing.T, dir string) setting {
	process.Program(t, "git")
	vc := vspheretest.Start(t)
	for _, name := range []string{"web-01", "db-01", "db-02", "backup"} {
		vc.Create(name, nil)
	}
	vc.Move("web-01", "DC0_C1")
	vc.Move("db-02", "DC0_C1")
	aria := ariatest.Serve(t, ariatest.Shop(ariatest.VCenter{
		Clusters: [2]string{vc.Ref("host/DC0_C0").Value, vc.Ref("host/DC0_C1").Value},
		Host:     vc.Ref("host/DC0_H0/DC0_H0").Value,
		Network:  vc.Ref("network/DC0_DVPG0").String(),
	}), ariatest.Habits{VCF9: true})
	write(filepath.Join(dir, "ca.pem"), string(must(os.ReadFile(aria.CAFile)))+string(must(os.ReadFile(vc.Account.CAFile))))
	credentials := vspheretest.Variables()
	return setting{
		env: []string{"GIT_AUTHOR_NAME=ops", "GIT_COMMITTER_NAME=ops", "EMAIL=ops@example.com", "GIT_CONFIG_NOSYSTEM=1", "TZ=UTC"},
		swaps: []string{
			"https://aria.example.com", aria.URL, "YOUR-API-TOKEN", ariatest.RefreshToken, "vc.example.com", vc.Account.Endpoint,
			"YOUR-USER", credentials[vc.Account.UsernameEnv], "YOUR-PASSWORD", credentials[vc.Account.PasswordEnv],
		},
		before: map[string]func(){"git switch": func() { aria.Edit("/iaas/api/zones/z-1/computes", `"pci"`, `"pci-dss"`) }},
	}
}

func gardenerSite(t *testing.T, _ string) setting {
	const shoot = "shoot--shop--checkout"
	arm, blobs := azuretest.NewARM(t), azuretest.NewBlobs(t, "backups")
	worker := arm.Add(azuretest.Resource{Type: azuretest.VM, Group: shoot, Name: "general-z1", Tags: map[string]string{
		"Name": shoot, "kubernetes.io-cluster-" + shoot: "1", "kubernetes.io-role-node": "1",
		"worker.gardener.cloud_pool": "general", "worker.garden.sapcloud.io_group": "general", "backup": "daily",
		"kubernetes.io_arch": "amd64", "node.kubernetes.io_role": "node", "worker.gardener.cloud_cri-name": "containerd",
		"networking.gardener.cloud_node-local-dns-enabled": "false", "worker.gardener.cloud_system-components": "true",
	}})
	arm.Add(azuretest.Resource{Type: azuretest.PublicIP, Group: shoot, Name: "office-vpn"})
	arm.Add(azuretest.Resource{Type: azuretest.StorageAccount, Name: "shopbackups"})
	const deleted = shoot + "--1f0c8a52-7d1e-4b7a-9c35-6e2d40b1a9f3/etcd-main/v2/"
	march, june := time.Date(2026, 3, 2, 9, 30, 0, 0, time.UTC), time.Date(2026, 6, 15, 14, 5, 0, 0, time.UTC)
	blobs.Put(deleted+"Full-1", azuretest.Blob{Bytes: 3 << 20, Written: march})
	blobs.Put(deleted+"Full-2", azuretest.Blob{Bytes: 4 << 20, Written: march, Immutable: true})
	blobs.Put(shoot+"--8b6e21d4-03af-4c59-b2e7-d95a7c3f1e08/etcd-main/v2/Full-1", azuretest.Blob{Written: june})
	blobs.Put(shoot+"2--c47d9e10-5b28-4f63-a1d0-38e6f2b7c954/etcd-main/v2/Full-1", azuretest.Blob{Written: june})
	connection := fmt.Sprintf("subscription: %s\n    endpoint: %s\n    blobEndpoint: %s\n    caFile: %s\n    tokenEnv: %s",
		azuretest.Subscription, arm.URL, blobs.URL, arm.CAFile, azuretest.TokenEnv)
	return setting{
		env:   []string{azuretest.TokenEnv + "=" + azuretest.Token},
		swaps: []string{"subscription: YOUR-SUBSCRIPTION", connection},
		after: func() {
			if vm, _ := arm.Resource(worker); vm.Tags["example.com_team"] != "payments" || vm.Tags["backup"] != "daily" {
				t.Errorf("the worker ends with %v", vm.Tags)
			}
			if left := blobs.All(); len(left) != 3 {
				t.Errorf("these blobs are left: %v", left)
			}
		},
	}
}

func nodesSite(t *testing.T, dir string) setting {
	cluster := kubetest.Start(t, kubetest.Options{Scheduler: true})
	cluster.AddNode(t, "metal-1", nil)
	must(0, os.CopyFS(filepath.Join(dir, "deploy"), os.DirFS(checkout+"/deploy")))
	machine := hosttest.New(t, hosttest.CPU("vmx"), hosttest.PCI("0000:01:00.0", "10de", "27b0", "030000"), hosttest.Files{
		"/etc/hostname":                "metal-1\n",
		"/sys/block/sda/size":          "1000\n",
		"/sys/class/dmi/id/sys_vendor": "Hetzner\n",
		"/usr/bin/kubelet":             "a program",
		"/usr/bin/containerd":          "another",
		"/etc/kubernetes/pki/ca.crt":   hosttest.Certificate(t, "ca", time.Now(), time.Now().AddDate(1, 0, 0)),
	})
	// The filesystem that is measured is the real one under the test, however full.
	machine.Write(hosttest.Files{
		"/proc/1/mountinfo": fmt.Sprintf("29 1 %s / / rw - ext4 /dev/sda1 rw\n", must(machine.Usage("/")).Device),
		"/agent.yaml":       "storage: {warningPercent: 100, failingPercent: 100}",
	})
	agent := fmt.Sprintf("tagplane-agent --root %q --config %[1]q/agent.yaml --tools %q", machine.Root, machine.Tools)
	machine.Prints("smartctl", `{"smart_status": {"passed": true}}`)
	machine.Prints("systemctl", "LoadState=loaded\nActiveState=active\nSubState=running\nNRestarts=0\n")
	return setting{
		env:   []string{"KUBECONFIG=" + cluster.Kubeconfig},
		swaps: []string{"sudo tagplane-agent", agent, "/etc/kubernetes/kubelet.conf", cluster.Kubeconfig},
	}
}

func serverSite(t *testing.T, dir string) setting {
	process.Program(t, "curl")
	vc := vspheretest.Start(t)
	for path, attached := range map[string]tag.Tag{
		"host/DC0_C0": {Key: "env", Value: "dev"}, "host/DC0_C1": {Key: "env", Value: "prod"}, "network/DC0_DVPG0": {Key: "net", Value: "app"},
	} {
		vc.Attach(vc.Ref(path).String(), attached)
	}
	write(filepath.Join(dir, "vc-ca.pem"), string(must(os.ReadFile(vc.Account.CAFile))))
	credentials := vspheretest.Variables()
	return setting{swaps: []string{
		"127.0.0.1:8420", fmt.Sprint("127.0.0.1:", process.FreePort(t)),
		"vc.example.com", vc.Account.Endpoint,
		"YOUR-USER", credentials[vc.Account.UsernameEnv], "YOUR-PASSWORD", credentials[vc.Account.PasswordEnv],
	}}
}

func cleanupSite(t *testing.T, dir string) setting {
	vc := vspheretest.Start(t)
	vc.Create("web", providertest.Tags("env:prod", "owner:ann", "team:planning"))
	vc.Create("db", providertest.Tags("environment:production", "ownr:bob", "team:planning"))
	vc.Create("saw", providertest.Tags("env:production", "team:planing"))
	build := vc.Create("build", providertest.Tags("environment:development"))
	folder := must(must(vc.Finder.DefaultFolder(t.Context())).CreateFolder(t.Context(), "ci"))
	machine := must(vc.Finder.VirtualMachine(t.Context(), "build"))
	must(0, must(folder.MoveInto(t.Context(), []types.ManagedObjectReference{machine.Reference()})).Wait(t.Context()))
	vc.Attach(folder.Reference().String(), tag.Tag{Key: "owner", Value: "ci-team"})
	write(filepath.Join(dir, "vc-ca.pem"), string(must(os.ReadFile(vc.Account.CAFile))))
	credentials := vspheretest.Variables()
	return setting{
		swaps: []string{
			"vc.example.com", strconv.Quote(vc.Account.Endpoint),
			"YOUR-USER", credentials[vc.Account.UsernameEnv], "YOUR-PASSWORD", credentials[vc.Account.PasswordEnv],
		},
		after: func() { providertest.WantTags(t, vc, build, "environment:development") },
	}
}
