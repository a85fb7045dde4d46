package armclient

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Cloud is one of Azure's separate installations.
type Cloud struct {
	cloud.Configuration
	// BlobDomain follows a storage account's name in its address. It is empty if
	// the endpoint is not one of Microsoft's.
	BlobDomain string
	endpoint   *url.URL
}

// CloudOf returns the installation that an account's endpoint belongs to. Any
// other address, such as a gateway's, signs in to the public cloud.
func CloudOf(account inventory.Account) (Cloud, error) {
	endpoint, err := provider.Endpoint(account, "https://management.azure.com")
	if err != nil {
		return Cloud{}, err
	}
	known := cloud.AzurePublic
	domain := ""
	switch strings.ToLower(endpoint.Hostname()) {
	case "management.azure.com":
		domain = "blob.core.windows.net"
	case "management.usgovcloudapi.net":
		known = cloud.AzureGovernment
		domain = "blob.core.usgovcloudapi.net"
	case "management.chinacloudapi.cn":
		known = cloud.AzureChina
		domain = "blob.core.chinacloudapi.cn"
	}
	service := cloud.ServiceConfiguration{Endpoint: endpoint.String(), Audience: known.Services[cloud.ResourceManager].Audience}
	known.Services = map[cloud.ServiceName]cloud.ServiceConfiguration{cloud.ResourceManager: service}
	return Cloud{known, domain, endpoint}, nil
}

// Credential returns the account's token, its service principal, or else the
// SDK's usual chain. Nothing is contacted until a token is needed.
func (c Cloud) Credential(account inventory.Account, env provider.Env) (azcore.TokenCredential, error) {
	options := azcore.ClientOptions{Cloud: c.Configuration}
	switch {
	case account.TokenEnv != "":
		token, err := env.Token("tokenEnv", account.TokenEnv)
		return staticToken(token), err
	case account.UsernameEnv != "" || account.PasswordEnv != "":
		return servicePrincipal(account, env, options)
	}
	chain, err := azidentity.NewDefaultAzureCredential(
		&azidentity.DefaultAzureCredentialOptions{ClientOptions: options, TenantID: account.Tenant})
	return signIn{chain}, provider.Mark(provider.ErrSetup, err)
}

func servicePrincipal(account inventory.Account, env provider.Env, options azcore.ClientOptions) (azcore.TokenCredential, error) {
	clientID, secret, err := env.Login(account)
	if err != nil {
		return nil, err
	}
	if account.Tenant == "" {
		return nil, provider.Setupf("tenant is needed beside usernameEnv and passwordEnv")
	}
	principal, err := azidentity.NewClientSecretCredential(account.Tenant, clientID, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: options})
	return signIn{principal}, provider.Mark(provider.ErrSetup, err)
}

// signIn gives a failure to get a token its kind.
type signIn struct{ azcore.TokenCredential }

func (s signIn) GetToken(ctx context.Context, options policy.TokenRequestOptions) (azcore.AccessToken, error) {
	token, err := s.TokenCredential.GetToken(ctx, options)
	if err != nil && ctx.Err() != nil {
		return token, ctx.Err()
	}
	return token, provider.Mark(provider.ErrUnauthenticated, err)
}

type staticToken string

func (t staticToken) GetToken(context.Context, policy.TokenRequestOptions) (azcore.AccessToken, error) {
	return azcore.AccessToken{Token: string(t), ExpiresOn: time.Now().Add(time.Hour)}, nil
}

// Options sends an SDK client's requests through client, which does the
// retrying, and only to endpoint.
func Options(client *http.Client, endpoint *url.URL) azcore.ClientOptions {
	return azcore.ClientOptions{
		Transport:                       client,
		Retry:                           policy.RetryOptions{MaxRetries: -1},
		PerCallPolicies:                 []policy.Policy{onlyOrigin(origin(endpoint))},
		Telemetry:                       policy.TelemetryOptions{ApplicationID: "tagplane"},
		InsecureAllowCredentialWithHTTP: provider.IsLoopback(endpoint),
	}
}

// onlyOrigin keeps the token at home: the SDK follows whatever address an
// answer gives for the next page or for an operation's status.
type onlyOrigin string

func (o onlyOrigin) Do(req *policy.Request) (*http.Response, error) {
	if target := origin(req.Raw().URL); target != string(o) {
		return nil, fmt.Errorf("not following a link from %s to %s", o, target)
	}
	return req.Next()
}

// origin spells out the port, which Azure's links sometimes have and sometimes lack.
func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + strings.ToLower(u.Hostname()) + ":" + cmp.Or(u.Port(), port)
}
