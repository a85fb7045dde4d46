package aws

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier. The call needs no permission.
func (c *Cloud) Identify(ctx context.Context) (provider.Identity, error) {
	region := cmp.Or(c.config.Region, "us-east-1")
	if len(c.account.Regions) > 0 {
		region = c.account.Regions[0]
	}
	caller, err := c.client(region).getCallerIdentity(ctx, &sts.GetCallerIdentityInput{})
	var account string
	switch {
	case err == nil:
		account = text(caller.Account)
	case !errors.Is(err, provider.ErrRefused): // an endpoint that serves only EC2 refuses the action
		return provider.Identity{}, fmt.Errorf("asking AWS for the account's id: %w", err)
	}
	return provider.NewIdentity("AWS account", account, text(c.config.BaseEndpoint)), nil
}
