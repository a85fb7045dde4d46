// Package kubernetes reads a cluster's nodes, and writes their labels.
package kubernetes

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

// Cluster is an open cluster.
type Cluster struct {
	account inventory.Account
	server  string
	client  *kube.Client
}

// Open prepares the calls to an account's cluster. It sends no request.
func Open(_ context.Context, account inventory.Account, env provider.Env) (*Cluster, error) {
	config, err := configure(account, env)
	if err != nil {
		return nil, err
	}
	client, err := kube.NewWrapped(config, func(transport http.RoundTripper) *http.Client {
		return env.Wrap(transport, provider.Limits{Rate: 50, Burst: 100})
	})
	if err != nil {
		return nil, provider.Mark(provider.ErrSetup, err)
	}
	return &Cluster{account, config.Host, client}, nil
}

// configure finds the cluster as kubectl would, unless the account has an
// endpoint and a token and so needs no kubeconfig.
func configure(account inventory.Account, env provider.Env) (config *rest.Config, err error) {
	config = &rest.Config{}
	if account.Endpoint == "" || account.TokenEnv == "" || account.Kubeconfig != "" || account.Context != "" {
		if config, _, err = kube.FindCluster(account.Kubeconfig, account.Context); errors.Is(err, kube.ErrNoCluster) {
			return nil, provider.Setupf("%w: give kubeconfig, or endpoint and tokenEnv, or set KUBECONFIG", err)
		} else if err != nil {
			return nil, provider.Mark(provider.ErrSetup, err)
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
		config = rest.AnonymousClientConfig(config)
		if config.BearerToken, err = env.Token("tokenEnv", account.TokenEnv); err != nil {
			return nil, err
		}
	}
	if account.CAFile != "" {
		config.CAFile = ""
		config.Insecure = false
		config.CAData, err = provider.ReadCertificates("caFile", account.CAFile)
	}
	return config, err
}

// Close implements provider.Provider.
func (c *Cluster) Close() error {
	c.client.Close()
	return nil
}

// mark gives an API server's refusal its kind. Only a refusal that names an object
// proves it gone: a proxy answers 404 too, and so does a wrong address.
func mark(err error) error {
	refusal, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return err
	}
	status := refusal.Status()
	err = fmt.Errorf("%d %s: %w", status.Code, http.StatusText(int(status.Code)), err)
	marked := provider.MarkStatus(int(status.Code), err)
	if errors.Is(marked, provider.ErrGone) && (status.Details == nil || status.Details.Name == "") {
		return err
	}
	return marked
}
