package clientcmd

import (
	"cmp"
	"context"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/cli/reporttext"
	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/tag"
)

func showDeployment(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "show NAME", Short: "Show a deployment's status, lease, resources and tags",
		Example: "  tagplane deployments show shop --why", Args: cobra.ExactArgs(1),
	}
	why := cmd.Flags().Bool("why", false, "add the reasons that were recorded when it was placed")
	return onDeployment(c, cmd, func(ctx context.Context, s session, d *apitypes.Deployment) error {
		detail, err := s.server.Show(ctx, d.ID)
		if err != nil {
			return err
		}
		blocks := []string{summaryText(s, detail.Deployment)}
		for _, r := range detail.Resources {
			blocks = append(blocks, resourceText(s, r))
		}
		if *why {
			var reasons strings.Builder
			if err := reporttext.Write(&reasons, detail.Placement, reporttext.Options{Styles: s.Styles(), Width: s.Width()}); err != nil {
				return err
			}
			blocks = append(blocks, reasons.String())
		}
		return show(s, detail, strings.Join(blocks, "\n"))
	})
}

// facts is a table of labels and values, which leaves out the empty ones.
type facts struct{ console.Table }

func newFacts(s session) *facts { return &facts{console.Table{Indent: "  ", Width: s.Width()}} }

func (f *facts) add(label string, values ...string) {
	for _, value := range values {
		if value != "" {
			f.Row(label, console.Safe(value))
			label = ""
		}
	}
}

func summaryText(s session, d apitypes.Deployment) string {
	f := newFacts(s)
	f.add("project", d.Project)
	f.add("id", d.ID)
	f.add("template", d.Template)
	f.add("created", fmt.Sprintf("%s by %s, on revision %d", apitypes.Minute(d.CreatedAt), d.Requester, d.Revision))
	f.add("expires", apitypes.Minute(d.ExpiresAt))
	if !d.DeleteAt.IsZero() {
		f.add("deleted at", apitypes.Minute(d.DeleteAt))
	}
	f.add("cause", d.Cause)
	f.add("held up by", d.Problem)
	if outputs := string(d.Outputs); outputs != "{}" && outputs != "null" {
		f.add("outputs", outputs)
	}
	f.add("notes", d.Notes...)
	return s.Styles().Bold(console.Safe(d.Name)) + " is " + console.Safe(string(d.Status)) + "\n" + f.String()
}

func resourceText(s session, r apitypes.Resource) string {
	f := newFacts(s)
	if f.add("stage", r.Stage); r.Suspended {
		f.add("power", "off, since the lease has expired")
	}
	f.add("state", exception(r))
	f.add("cloud", r.Cloud)
	f.add("place", strings.TrimSuffix(r.Zone+"/"+r.Compute, "/"))
	f.add("datastore", r.Datastore)
	f.add("cloud name", r.CloudName, r.CloudID)
	for _, nic := range r.Interfaces {
		line := nic.Network
		for _, address := range []netip.Addr{nic.Address, nic.PublicAddress} {
			if address.IsValid() {
				line += " " + address.String()
			}
		}
		f.add("network", line)
	}
	f.add("tags", cmp.Or(pairs(r.MetadataTags), "none"))
	return s.Styles().Bold(console.Safe(r.Name)) + " " + console.Safe(r.Type) + "\n" + f.String()
}

func pairs(tags []tag.Tag) string {
	texts := make([]string, len(tags))
	for i, t := range tags {
		texts[i] = console.Pair(t)
	}
	return strings.Join(texts, ", ")
}
