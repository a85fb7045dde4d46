package client

import (
	"context"

	"github.com/tagplane/tagplane/internal/check/drain"
	"github.com/tagplane/tagplane/internal/check/fit"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

// Drain plans where the machines of some computes would go.
func (c *Client) Drain(ctx context.Context, req apitypes.DrainRequest) (*drain.Plan, error) {
	return send[drain.Plan](ctx, c, call{path: "/v1/drain", slow: true}, req)
}

// DrainEach tries the loss of each compute in turn.
func (c *Client) DrainEach(ctx context.Context, req apitypes.DrainRequest) (*drain.Losses, error) {
	return send[drain.Losses](ctx, c, call{path: "/v1/drain/each", slow: true}, req)
}

// Fit counts how many more of a request would be placed.
func (c *Client) Fit(ctx context.Context, req apitypes.FitRequest) (*fit.Count, error) {
	count, err := send[fit.Count](ctx, c, call{path: "/v1/fit", slow: true}, req)
	if err == nil && !count.Unlimited && count.Fits == nil {
		return nil, c.mark(c.stranger("what it sent"))
	}
	return count, err
}
