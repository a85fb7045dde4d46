package armclient

import (
	"context"
	"net/http"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/runtime"

	"github.com/tagplane/tagplane/internal/provider"
)

// maxOperation bounds the wait for one long-running operation.
const maxOperation = 30 * time.Minute

// Put creates or replaces a resource, and waits until Azure has finished.
func Put[T any](ctx context.Context, c *Client, target Target, document T) error {
	req, err := c.request(ctx, http.MethodPut, target)
	if err != nil {
		return err
	}
	if err := runtime.MarshalAsJSON(req, document); err != nil {
		return err
	}
	return c.operate(ctx, req)
}

// Do sends a DELETE or a POST with no body, and waits until Azure has finished.
func (c *Client) Do(ctx context.Context, method string, target Target) error {
	req, err := c.request(ctx, method, target)
	if err != nil {
		return err
	}
	return c.operate(ctx, req)
}

func (c *Client) operate(ctx context.Context, req *policy.Request) error {
	resp, err := c.send(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	poller, err := runtime.NewPoller[struct{}](resp, c.arm.Pipeline(), nil)
	if err != nil {
		return Explain(err)
	}
	return Wait(ctx, c, poller)
}

// Wait follows a long-running operation to its end.
func Wait[T any](ctx context.Context, c *Client, poller *runtime.Poller[T]) error {
	err := c.Until(ctx, "Azure to finish", func() (done bool, after time.Duration, err error) {
		if poller.Done() {
			return true, 0, nil
		}
		resp, err := poller.Poll(ctx)
		if err != nil {
			return false, 0, err
		}
		defer resp.Body.Close()
		return poller.Done(), max(provider.RetryAfter(resp.Header, time.Now()), time.Second), nil
	})
	if err == nil {
		_, err = poller.Result(ctx)
	}
	return Explain(err)
}

// Until is provider.Env.Poll, for as long as an operation may take.
func (c *Client) Until(ctx context.Context, what string, check func() (done bool, after time.Duration, err error)) error {
	return c.env.Poll(ctx, what, maxOperation, check)
}
