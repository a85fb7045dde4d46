// Package kube is tagplane's one Kubernetes client. It has the little of the API
// that we need: the generated clients would cost every node more memory than
// all the rest of the agent.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/base/version"
)

const (
	requestTimeout = 30 * time.Second
	maxAnswerBytes = 256 << 20
)

// Client talks to one API server. Its errors work with k8s.io/apimachinery/pkg/api/errors.
type Client struct {
	// Namespace is that of the kubeconfig's context.
	Namespace   string
	rest        *rest.RESTClient
	readRetries int
	// timeout bounds each request but a watch, unless it is 0.
	timeout time.Duration
}

// Connect returns a client for the cluster that FindCluster finds. It sends no request.
func Connect(kubeconfig, contextName string) (*Client, error) {
	config, namespace, err := FindCluster(kubeconfig, contextName)
	if errors.Is(err, ErrNoCluster) {
		return nil, fmt.Errorf("%w: give --kubeconfig FILE, or set KUBECONFIG", err)
	}
	if err != nil {
		return nil, err
	}
	client, err := New(config)
	if err != nil {
		return nil, err
	}
	client.Namespace = namespace
	return client, nil
}

// New returns a client with a rate limit and a time-out, which repeats a read when the server asks it to.
func New(config *rest.Config) (*Client, error) {
	client, err := newClient(config, 50, func(transport http.RoundTripper) *http.Client { return &http.Client{Transport: transport} })
	if err != nil {
		return nil, err
	}
	client.readRetries = 10
	client.timeout = requestTimeout
	return client, nil
}

// NewWrapped leaves the rate limit, time-outs and retries to the HTTP client that wrap returns.
func NewWrapped(config *rest.Config, wrap func(http.RoundTripper) *http.Client) (*Client, error) {
	return newClient(config, -1, wrap)
}

func newClient(config *rest.Config, perSecond float32, wrap func(http.RoundTripper) *http.Client) (*Client, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.QPS = perSecond
	config.Burst = 100
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "tagplane/" + version.String()
	config.WarningHandler = rest.NoWarnings{}
	transport, err := rest.TransportFor(config)
	if err != nil {
		return nil, misconfigured(err)
	}
	client, err := rest.UnversionedRESTClientForConfigAndClient(config, wrap(transport))
	if err != nil {
		return nil, misconfigured(err)
	}
	return &Client{Namespace: metav1.NamespaceDefault, rest: client}, nil
}

// Close ends the client's idle connections.
func (c *Client) Close() { c.rest.Client.CloseIdleConnections() }

func (c *Client) get(path string) *rest.Request {
	return c.rest.Get().AbsPath(path).MaxRetries(c.readRetries)
}

// Get reads the object at an API path.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return send[T](ctx, c, c.get(path))
}

// Apply makes object the whole of what a field manager wants at path, taking
// those fields from other managers, and returns the result.
func Apply[T any](ctx context.Context, c *Client, path, manager string, object T) (T, error) {
	return write[T](ctx, c, c.rest.Patch(types.ApplyPatchType).AbsPath(path).Param("force", "true"), manager, object)
}

// Merge sends a JSON merge patch and returns the result.
func Merge[T any](ctx context.Context, c *Client, path, manager string, patch Patch) (T, error) {
	return write[T](ctx, c, c.rest.Patch(types.MergePatchType).AbsPath(path), manager, patch)
}

// StrategicMerge is Merge for a built-in kind, whose lists it merges and does not replace.
func StrategicMerge[T any](ctx context.Context, c *Client, path, manager string, patch Patch) (T, error) {
	return write[T](ctx, c, c.rest.Patch(types.StrategicMergePatchType).AbsPath(path), manager, patch)
}

// write leaves retrying to the caller, who may have a budget of writes.
func write[T, Body any](ctx context.Context, c *Client, request *rest.Request, manager string, body Body) (result T, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return result, err
	}
	return send[T](ctx, c, request.Param("fieldManager", manager).MaxRetries(0).Body(data))
}

// send streams the answer because client-go's other calls log on their own.
func send[T any](ctx context.Context, c *Client, request *rest.Request) (result T, err error) {
	if c.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	body, err := request.Stream(ctx)
	if err != nil {
		return result, err
	}
	defer body.Close()
	data, err := io.ReadAll(http.MaxBytesReader(nil, body, maxAnswerBytes))
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err != nil {
		err = fmt.Errorf("reading the answer of %s: %w", request.URL().Host, err)
	}
	return result, err
}
