// Package kubernetes reads a cluster's nodes, and writes their labels.
package kubernetes

import (
	"context"
	"encoding/json"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kuberest "k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/base/version"
	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/internal/provider/rest"
	"github.com/tagplane/tagplane/inventory"
)

// Cluster is an open cluster.
type Cluster struct {
	account inventory.Account
	config  *kuberest.Config
	// objects answers with whole objects, and metadata with only their metadata.
	objects, metadata *rest.Client
}

// Open prepares the calls to an account's cluster. It sends no request.
func Open(_ context.Context, account inventory.Account, env provider.Env) (*Cluster, error) {
	config, err := configure(account, env)
	if err != nil {
		return nil, err
	}
	config.UserAgent = "tagplane/" + version.String()
	server, _, err := kuberest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, provider.Setupf("the cluster's address: %w", err)
	}
	transport, err := kuberest.TransportFor(config)
	if err != nil {
		return nil, provider.Setupf("the cluster's certificates or credentials: %w", err)
	}
	client := env.Wrap(transport, provider.Limits{Rate: 50, Burst: 100})
	api := func(accept string) *rest.Client {
		return &rest.Client{
			HTTP: client, Base: strings.TrimRight(server.String(), "/"),
			Explain: func(body []byte) string { return readStatus(body).Message },
			Authorize: func(req *http.Request) error {
				if req.Method == http.MethodPatch {
					req.Header.Set("Content-Type", "application/merge-patch+json")
				}
				req.Header.Set("Accept", accept)
				return nil
			},
		}
	}
	const onlyMetadata = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	return &Cluster{account, config, api("application/json"), api(onlyMetadata)}, nil
}

// configure finds the cluster as kubectl would, unless the account has an
// endpoint and a token and so needs no kubeconfig.
func configure(account inventory.Account, env provider.Env) (config *kuberest.Config, err error) {
	config = &kuberest.Config{}
	if account.Endpoint == "" || account.TokenEnv == "" || account.Kubeconfig != "" || account.Context != "" {
		if config, err = loadKubeconfig(account); err != nil {
			return nil, err
		}
	}
	if account.Endpoint != "" {
		endpoint, err := provider.Endpoint(account, "")
		if err != nil {
			return nil, err
		}
		config.Host = endpoint.String()
	}
	if account.TokenEnv != "" {
		config = kuberest.AnonymousClientConfig(config)
		if config.BearerToken, err = env.Token("tokenEnv", account.TokenEnv); err != nil {
			return nil, err
		}
	}
	if account.CAFile != "" {
		config.CAFile, config.Insecure = "", false
		config.CAData, err = provider.ReadCertificates("caFile", account.CAFile)
	}
	return config, err
}

func loadKubeconfig(account inventory.Account) (*kuberest.Config, error) {
	config, _, err := kube.FindCluster(account.Kubeconfig, account.Context)
	switch {
	case errors.Is(err, kube.ErrNoCluster):
		return nil, provider.Setupf("%w: give kubeconfig, or endpoint and tokenEnv, or set KUBECONFIG", err)
	case err != nil:
		return nil, provider.Setupf("%w", err)
	}
	config.BearerToken = strings.TrimSpace(config.BearerToken) // a block scalar ends in a line break
	return config, nil
}

// Close implements provider.Provider.
func (c *Cluster) Close() error {
	c.objects.HTTP.CloseIdleConnections()
	return nil
}

func readStatus(body []byte) (status metav1.Status) {
	_ = json.Unmarshal(body, &status) // a proxy's page is no Status
	return status
}

// pages yields a collection. The field selector may be empty.
func pages[T any](ctx context.Context, api *rest.Client, path, fieldSelector string) iter.Seq2[[]T, error] {
	return provider.Pages(func(token string) ([]T, string, error) {
		var page struct {
			Metadata metav1.ListMeta `json:"metadata"`
			Items    []T             `json:"items"`
		}
		query := url.Values{"limit": {"500"}, "fieldSelector": {fieldSelector}, "continue": {token}}
		err := api.Get(ctx, path+"?"+query.Encode(), &page)
		if err == nil && page.Metadata.ResourceVersion == "" {
			err = errors.New("the answer is not a Kubernetes list; is this the API server's address?")
		}
		return page.Items, page.Metadata.Continue, err
	})
}

// each calls visit for every object of a collection.
func each[T any](ctx context.Context, api *rest.Client, path, fieldSelector string, visit func(*T)) error {
	for page, err := range pages[T](ctx, api, path, fieldSelector) {
		if err != nil {
			return err
		}
		for i := range page {
			visit(&page[i])
		}
	}
	return nil
}
