// Package kube is the little of the Kubernetes API that the node commands
// need. The generated clients would cost every node more memory than all the
// rest of the agent.
package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tagplane/tagplane/internal/base/version"
)

const requestTimeout = 30 * time.Second

// Client talks to one API server. Its errors work with k8s.io/apimachinery/pkg/api/errors.
type Client struct {
	// Namespace is that of the kubeconfig's context.
	Namespace string
	rest      *rest.RESTClient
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

// New returns a client for a configuration.
func New(config *rest.Config) (*Client, error) {
	scheme := runtime.NewScheme()
	metav1.AddToGroupVersion(scheme, schema.GroupVersion{Version: "v1"})
	config = rest.CopyConfig(config)
	config.NegotiatedSerializer = serializer.NewCodecFactory(scheme).WithoutConversion()
	config.UserAgent = "tagplane/" + version.String()
	config.Timeout = requestTimeout
	config.QPS, config.Burst = 50, 100
	config.WarningHandler = rest.NoWarnings{}
	client, err := rest.UnversionedRESTClientFor(config)
	if err != nil {
		return nil, misconfigured(err)
	}
	return &Client{Namespace: metav1.NamespaceDefault, rest: client}, nil
}

// Get reads the object at an API path.
func Get[T any](ctx context.Context, c *Client, path string) (T, error) {
	return send[T](ctx, c.rest.Get().AbsPath(path))
}

// List reads a collection, a page at a time. The label selector may be empty.
func List[T any](ctx context.Context, c *Client, path, selector string) ([]T, error) {
	type page struct {
		Metadata metav1.ListMeta `json:"metadata"`
		Items    []T             `json:"items"`
	}
	var items []T
	for next := ""; ; {
		request := c.rest.Get().AbsPath(path).Param("limit", "250").Param("labelSelector", selector).Param("continue", next)
		got, err := send[page](ctx, request)
		if err != nil {
			return nil, err
		}
		if items, next = append(items, got.Items...), got.Metadata.Continue; next == "" {
			return items, nil
		}
	}
}

// Apply makes object the whole of what a field manager wants at path, taking
// those fields from other managers, and returns the result.
func Apply[T any](ctx context.Context, c *Client, path, manager string, object T) (T, error) {
	return write[T](ctx, c.rest.Patch(types.ApplyPatchType).AbsPath(path).Param("force", "true"), manager, object)
}

// Merge sends a JSON merge patch and returns the result.
func Merge[T any](ctx context.Context, c *Client, path, manager string, patch Patch) (T, error) {
	return write[T](ctx, c.rest.Patch(types.MergePatchType).AbsPath(path), manager, patch)
}

// StrategicMerge is Merge for a built-in kind, whose lists it merges and does not replace.
func StrategicMerge[T any](ctx context.Context, c *Client, path, manager string, patch Patch) (T, error) {
	return write[T](ctx, c.rest.Patch(types.StrategicMergePatchType).AbsPath(path), manager, patch)
}

// Create adds an object to the collection at path.
func Create[T any](ctx context.Context, c *Client, path, manager string, object T) (T, error) {
	return write[T](ctx, c.rest.Post().AbsPath(path).SetHeader("Content-Type", "application/json"), manager, object)
}

// write leaves retrying to the caller, who may have a budget of writes.
func write[T, Body any](ctx context.Context, request *rest.Request, manager string, body Body) (result T, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return result, err
	}
	return send[T](ctx, request.Param("fieldManager", manager).MaxRetries(0).Body(data))
}

// send streams the answer because client-go's other calls log on their own.
func send[T any](ctx context.Context, request *rest.Request) (result T, err error) {
	body, err := request.Stream(ctx)
	if err != nil {
		return result, err
	}
	defer body.Close()
	data, err := io.ReadAll(body)
	if err == nil {
		err = json.Unmarshal(data, &result)
	}
	if err != nil {
		err = fmt.Errorf("reading the answer of %s: %w", request.URL().Host, err)
	}
	return result, err
}
