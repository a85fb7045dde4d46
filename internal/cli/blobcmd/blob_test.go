package blobcmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/blobcmd"
	"github.com/tagplane/tagplane/internal/cli/clitest"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/azuretest"
	"github.com/tagplane/tagplane/internal/provider/azure/storage"
)

func TestMain(m *testing.M) {
	clitest.Main(m, "tagplane", func(c *console.Console) []*cobra.Command {
		return []*cobra.Command{blobcmd.New(c, storage.Opener{Env: provider.Env{Getenv: c.Getenv}})}
	})
}

const accounts = `accounts:
  - {name: az, %[1]s, storageAccount: backups, blobEndpoint: %[2]q}
  - {name: plain, %[1]s}
  - {name: amazon, type: aws}
`

func TestScripts(t *testing.T) {
	clitest.Run(t, func(env *testscript.Env) error {
		arm, blobs := startARM(t), startBlobs(t)
		connection := fmt.Sprintf("type: azure, endpoint: %q, caFile: %q, subscription: %s, tokenEnv: %s",
			arm.URL, arm.CAFile, azuretest.Subscription, azuretest.TokenEnv)
		path := filepath.Join(env.WorkDir, "inventory.yaml")
		env.Setenv(azuretest.TokenEnv, azuretest.Token)
		env.Setenv("TAGPLANE_INVENTORY", path)
		return os.WriteFile(path, fmt.Appendf(nil, accounts, connection, blobs.URL), 0o600)
	})
}

func startARM(t *testing.T) *azuretest.ARM {
	arm := azuretest.NewARM(t)
	for name, rule := range map[string]string{"backups": "to-cool", "taken": "delete-backupentry", "fresh": ""} {
		if id := arm.Add(azuretest.Resource{Type: azuretest.StorageAccount, Name: name}); rule != "" {
			arm.SetPolicy(id, `{"rules": [{"name": "`+rule+`", "type": "Lifecycle"}]}`)
		}
	}
	return arm
}

func startBlobs(t *testing.T) *azuretest.Blobs {
	full := map[string]string{}
	for i := range 10 {
		full[fmt.Sprint(i)] = ""
	}
	blobs := azuretest.NewBlobs(t, "etcd")
	for name, b := range map[string]azuretest.Blob{
		"shoot--a/v2/full-1": {Bytes: 3 << 20, Snapshots: 2},
		"shoot--a/v2/full-2": {Bytes: 4 << 20, Immutable: true},
		"shoot--ab/\tfull-1": {Bytes: 12},
		"audit/evidence":     {LegalHold: true},
		"audit/labelled":     {Immutable: true, Tags: full},
		"audit/log":          {Immutable: true, Type: "AppendBlob"},
		"locked/leased":      {Leased: true},
		"locked/not-leased":  {},
	} {
		blobs.Put(name, b)
	}
	for i, folder := range []string{"web--0a0a0a0a", "web--1b1b1b1b", "web2--2c2c2c2c", "db--3d3d3d3d"} {
		for day, name := range []string{"Full-1", "Incr-2"} {
			blobs.Put("shoot--p--"+folder+"-0000-4000-8000-000000000000/etcd-main/v2/"+name,
				azuretest.Blob{Written: time.Date(2026, time.Month(1+i), 1+day, 12, 0, 0, 0, time.UTC)})
		}
	}
	return blobs
}
