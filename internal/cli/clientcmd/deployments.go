package clientcmd

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/cli/console"
	"github.com/tagplane/tagplane/internal/client/apitypes"
)

type deploymentList struct {
	Deployments []apitypes.Deployment `json:"deployments"`
}

func deployments(c *console.Console) *cobra.Command {
	return group(&cobra.Command{
		Use: "deployments", Short: "List, show, tag, extend and delete deployments", Example: "  tagplane deployments list",
	}, listDeployments(c), showDeployment(c), tagDeployment(c), extendDeployment(c), deleteDeployment(c))
}

func listDeployments(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List the deployments of your projects, oldest first", Args: cobra.NoArgs,
		Example: "  tagplane deployments list --project web --status ready",
	}
	var q apitypes.DeploymentQuery
	cmd.Flags().StringVar(&q.Project, "project", "", "only those of the project `NAME`")
	cmd.Flags().StringVar(&q.Status, "status", "", "only those with this `STATUS` (default: all but deleted)")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		all, err := s.server.Deployments(ctx, q)
		if err != nil {
			return err
		}
		text := table(s, "deployments", all, []string{"NAME", "PROJECT", "STATUS", "EXPIRES", "REQUESTER"}, func(d apitypes.Deployment) []string {
			return []string{d.Name, d.Project, string(d.Status), apitypes.Minute(d.ExpiresAt), d.Requester}
		})
		return show(s, deploymentList{all}, text)
	})
}

// onDeployment makes cmd run work on the deployment that its first argument names.
func onDeployment(c *console.Console, cmd *cobra.Command, work func(context.Context, session, *apitypes.Deployment) error) *cobra.Command {
	project := cmd.Flags().String("project", "", "its project's `NAME`, if several have a deployment of that name")
	return connect(c, cmd, func(ctx context.Context, s session) error {
		d, err := find(ctx, s, *project, s.args[0])
		if err != nil {
			return err
		}
		return work(ctx, s, d)
	})
}

// find takes a name, or an id, which also finds a deployment that was deleted.
func find(ctx context.Context, s session, project, name string) (*apitypes.Deployment, error) {
	if name == "" {
		return nil, errors.New("the deployment's name is empty")
	}
	named, err := s.server.Deployments(ctx, apitypes.DeploymentQuery{Project: project, Name: name})
	switch {
	case err != nil:
		return nil, err
	case len(named) == 1:
		return &named[0], nil
	case len(named) > 1:
		var projects []string
		for _, d := range named {
			projects = append(projects, d.Project)
		}
		return nil, fmt.Errorf("several projects have a deployment named %q; give --project %s", name, words.Any(projects))
	}
	d, err := s.server.Deployment(ctx, name)
	if apitypes.KindOf(err) == apitypes.NotFound || err == nil && project != "" && d.Project != project {
		return nil, fmt.Errorf("you have no deployment named %q; `tagplane deployments list` shows them", name)
	}
	return d, err
}

func tagDeployment(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "tag NAME [KEY=VALUE]...", Short: "Set or remove metadata tags on a deployment's machines and volumes",
		Example: "  tagplane deployments tag shop owner=ana --remove temporary\n  tagplane deployments tag shop tier=front --resource web",
		Args:    cobra.MinimumNArgs(1),
	}
	var change apitypes.TagChange
	cmd.Flags().StringArrayVar(&change.Remove, "remove", nil, "take the `KEY` off; repeatable")
	cmd.Flags().StringArrayVar(&change.Resources, "resource", nil, "only the resource `NAME`, such as app or app[0]; repeatable")
	wait := addWait(cmd)
	return onDeployment(c, cmd, func(ctx context.Context, s session, d *apitypes.Deployment) error {
		for _, text := range s.args[1:] {
			key, value, paired := strings.Cut(text, "=")
			if !paired {
				key, value, _ = strings.Cut(text, ":")
			}
			change.Set = append(change.Set, apitypes.Pair{Key: key, Value: value})
		}
		tagged, err := s.server.Tag(ctx, d.ID, change)
		if err != nil {
			return err
		}
		s.Warn(tagged.Warnings...)
		resources, err := wait.finish(ctx, s, tagged.Deployment)
		for _, r := range resources {
			base, _, _ := strings.Cut(r.Name, "[")
			chosen := len(change.Resources) == 0 || slices.Contains(change.Resources, r.Name) || slices.Contains(change.Resources, base)
			if chosen && r.Gone {
				err = errors.Join(err, fmt.Errorf("%s was not tagged: it no longer exists", r.Name))
			}
		}
		if len(resources) == 0 {
			return err
		}
		return console.Unavailable(err)
	})
}

func extendDeployment(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "extend NAME", Short: "Extend a deployment's lease, within its project's policies",
		Example: "  tagplane deployments extend shop --days 14", Args: cobra.ExactArgs(1),
	}
	var x apitypes.Extension
	cmd.Flags().Int64Var(&x.Days, "days", 0, "add `N` days (default: as many as the policies allow)")
	wait := addWait(cmd)
	return onDeployment(c, cmd, func(ctx context.Context, s session, d *apitypes.Deployment) error {
		if cmd.Flags().Changed("days") && x.Days < 1 {
			return errors.New("--days is at least 1")
		}
		d, err := s.server.Extend(ctx, d.ID, x)
		if err != nil {
			return err
		}
		_, err = wait.finish(ctx, s, d)
		return err
	})
}

func deleteDeployment(c *console.Console) *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete NAME", Short: "Remove what a deployment made, and give back its room",
		Long: `Remove the machines and volumes that a deployment made, and give back its room
and its name. It asks first, unless the deployment has nothing in any cloud.`,
		Example: "  tagplane deployments delete shop --yes", Args: cobra.ExactArgs(1),
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask before deleting")
	force := cmd.Flags().Bool("force", false, "pass over hooks that fail and resources that cannot be removed (administrators)")
	wait := addWait(cmd)
	return onDeployment(c, cmd, func(ctx context.Context, s session, d *apitypes.Deployment) error {
		if !*yes && !d.ReserveOnly && d.Status != apitypes.Failed && d.Status != apitypes.Deleted {
			if err := s.Confirm(fmt.Sprintf("Delete the machines and volumes of %s, in the project %s?", d.Name, d.Project)); err != nil {
				return err
			}
		}
		d, err := s.server.Delete(ctx, d.ID, *force)
		if err != nil {
			return err
		}
		_, err = wait.finish(ctx, s, d)
		return err
	})
}
