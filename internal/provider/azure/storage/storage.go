// Package storage reaches the blobs and the lifecycle policy of an Azure storage account.
package storage

import (
	"net/url"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/azure/armclient"
	"github.com/tagplane/tagplane/internal/provider/azure/blob"
	"github.com/tagplane/tagplane/inventory"
)

const lowerAndDigits = "abcdefghijklmnopqrstuvwxyz0123456789"

// Opener opens storage accounts. It checks settings, and contacts nothing.
type Opener struct{ Env provider.Env }

// Container opens one container of the account's storage account.
func (o Opener) Container(account inventory.Account, name string) (blob.Container, error) {
	if !isContainerName(name) {
		return nil, provider.Setupf("%q is not a container's name: 3 to 63 lower-case letters, digits and dashes", name)
	}
	client, err := o.containerClient(account, name)
	if err != nil {
		return nil, provider.Setupf("account %q: %w", account.Name, err)
	}
	return blobs{client}, nil
}

// isContainerName allows for Azure's own containers, such as $web.
func isContainerName(name string) bool {
	return len(name) >= 3 && len(name) <= 63 && strings.Trim(strings.TrimPrefix(name, "$"), lowerAndDigits+"-") == ""
}

func (o Opener) containerClient(account inventory.Account, name string) (*container.Client, error) {
	home, err := armclient.CloudOf(account)
	if err != nil {
		return nil, err
	}
	endpoint, err := blobEndpoint(account, home)
	if err != nil {
		return nil, err
	}
	client, err := o.Env.HTTPClient(account, provider.Limits{})
	if err != nil {
		return nil, err
	}
	options := &container.ClientOptions{ClientOptions: armclient.Options(client, endpoint)}
	address := endpoint.String() + "/" + name
	if account.StorageKeyEnv != "" {
		key, err := o.sharedKey(account)
		if err != nil {
			return nil, err
		}
		return container.NewClientWithSharedKeyCredential(address, key, options)
	}
	credential, err := home.Credential(account, o.Env)
	if err != nil {
		return nil, err
	}
	return container.NewClient(address, credential, options)
}

func (o Opener) sharedKey(account inventory.Account) (*container.SharedKeyCredential, error) {
	if err := checkAccountName(account.StorageAccount); err != nil {
		return nil, err
	}
	secret, err := o.Env.Token("storageKeyEnv", account.StorageKeyEnv)
	if err != nil {
		return nil, err
	}
	key, err := container.NewSharedKeyCredential(account.StorageAccount, secret)
	if err != nil {
		return nil, provider.Setupf("the variable that storageKeyEnv names does not hold an account key, which is base64")
	}
	return key, nil
}

// blobEndpoint never falls back on the public cloud for an account that points elsewhere.
func blobEndpoint(account inventory.Account, home armclient.Cloud) (*url.URL, error) {
	if account.BlobEndpoint != "" {
		return provider.Address("blobEndpoint", account.BlobEndpoint)
	}
	if home.BlobDomain == "" {
		return nil, provider.Setupf("blobEndpoint is needed, since endpoint is not one of Azure's own")
	}
	return &url.URL{Scheme: "https", Host: account.StorageAccount + "." + home.BlobDomain}, checkAccountName(account.StorageAccount)
}

// checkAccountName matters because the name becomes part of a host name.
func checkAccountName(name string) error {
	switch {
	case name == "":
		return provider.Setupf("the storage account's name is needed: set storageAccount, or give --storage-account")
	case len(name) < 3 || len(name) > 24 || strings.Trim(name, lowerAndDigits) != "":
		return provider.Setupf("%q is not a storage account's name: 3 to 24 lower-case letters and digits", name)
	}
	return nil
}
