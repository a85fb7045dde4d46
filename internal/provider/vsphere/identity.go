package vsphere

import (
	"context"

	"github.com/tagplane/tagplane/internal/provider"
)

// Identify implements provider.Identifier, with the vCenter's instance UUID.
func (v *VCenter) Identify(ctx context.Context) (provider.Identity, error) {
	return connected(ctx, v, func(c *conn) (provider.Identity, error) {
		return provider.NewIdentity("vCenter", c.vim.ServiceContent.About.InstanceUuid, v.account.Endpoint), nil
	})
}
