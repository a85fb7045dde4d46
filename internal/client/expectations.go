package client

import (
	"context"
	"net/http"

	"github.com/tagplane/tagplane/internal/check/proof"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

// Check proves expectations on the server's inventory and deployments.
func (c *Client) Check(ctx context.Context, req apitypes.CheckRequest) (*proof.Report, error) {
	report, err := send[proof.Report](ctx, c, call{path: "/v1/check", slow: true}, req)
	if err == nil && len(report.Results) == 0 {
		return nil, c.mark(c.stranger("what it sent"))
	}
	return report, err
}

// SuggestExpectations returns a file of expectations that hold today.
func (c *Client) SuggestExpectations(ctx context.Context, req apitypes.Sweep) (string, error) {
	file, err := send[apitypes.Text](ctx, c, call{path: "/v1/check/suggestions", slow: true}, req)
	if err != nil {
		return "", err
	}
	return file.Text, nil
}

func expectationsPath(name string) string { return "/v1/expectations/" + segment(name) }

// StoreExpectations stores a file of expectations.
func (c *Client) StoreExpectations(ctx context.Context, name, text string) (*apitypes.Expectations, error) {
	return send[apitypes.Expectations](ctx, c, call{method: http.MethodPut, path: expectationsPath(name)}, apitypes.Text{Text: text})
}

// Expectations returns a stored file.
func (c *Client) Expectations(ctx context.Context, name string) (*apitypes.Expectations, error) {
	return get[apitypes.Expectations](ctx, c, expectationsPath(name), nil)
}

// ListExpectations lists the stored files.
func (c *Client) ListExpectations(ctx context.Context) ([]apitypes.Expectations, error) {
	return list[apitypes.Expectations](ctx, c, "/v1/expectations", params(), 0)
}

// DeleteExpectations removes a stored file.
func (c *Client) DeleteExpectations(ctx context.Context, name string) error {
	_, err := fetch[struct{}](ctx, c, call{method: http.MethodDelete, path: expectationsPath(name)}, nil)
	return err
}
