package vsphere

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/vmware/govmomi/object"
	"github.com/vmware/govmomi/property"
	"github.com/vmware/govmomi/view"
	"github.com/vmware/govmomi/vim25/mo"
	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

type ref = types.ManagedObjectReference

const pageSize = 1000

// collect runs a query of the property collector, a page at a time.
func (c *conn) collect(ctx context.Context, spec types.PropertyFilterSpec) ([]types.ObjectContent, error) {
	return mo.RetrievePropertiesEx(ctx, c.vim, types.RetrievePropertiesEx{
		This: c.vim.ServiceContent.PropertyCollector, SpecSet: []types.PropertyFilterSpec{spec},
		Options: types.RetrieveOptions{MaxObjects: pageSize},
	})
}

// below reads some properties of every object of a kind, or of a kind derived from it, under root.
func below[T any](ctx context.Context, c *conn, root ref, kind string, properties ...string) ([]T, error) {
	container, err := view.NewManager(c.vim).CreateContainerView(ctx, root, []string{kind}, true)
	if err != nil {
		return nil, err
	}
	defer container.Destroy(ctx) //nolint:errcheck // a view also ends with its session
	contents, err := c.collect(ctx, types.PropertyFilterSpec{
		ObjectSet: []types.ObjectSpec{{
			Obj: container.Reference(), Skip: new(true),
			SelectSet: []types.BaseSelectionSpec{&types.TraversalSpec{Type: "ContainerView", Path: "view"}},
		}},
		PropSet: []types.PropertySpec{{Type: kind, PathSet: properties}},
	})
	if err != nil {
		return nil, err
	}
	var objects []T
	for _, content := range contents {
		// One that is deleted while we read must not look as if the whole listing were gone.
		if err := mo.LoadObjectContent([]types.ObjectContent{content}, &objects); err != nil &&
			!isFault[*types.ManagedObjectNotFound](err) {
			return nil, err
		}
	}
	return objects, nil
}

func fetch[T any](ctx context.Context, c *conn, of ref, properties ...string) (T, error) {
	var result T
	err := property.DefaultCollector(c.vim).RetrieveOne(ctx, of, properties, &result)
	return result, err
}

func fetchAll[T any](ctx context.Context, c *conn, of []ref, properties ...string) ([]T, error) {
	var results []T
	if len(of) == 0 {
		return nil, nil
	}
	err := property.DefaultCollector(c.vim).Retrieve(ctx, of, properties, &results)
	return results, err
}

// finish waits for a task by polling, since a long-held request would pass for
// one that has timed out.
func (c *conn) finish(ctx context.Context, task *object.Task, started error) (info types.TaskInfo, err error) {
	if started != nil {
		return info, started
	}
	err = c.env.Await(ctx, "the task "+task.Reference().Value, 6*time.Hour, func() (bool, error) {
		current, err := fetch[mo.Task](ctx, c, task.Reference(), "info")
		if isFault[*types.ManagedObjectNotFound](err) {
			return false, provider.Mark(provider.ErrNotYet, errors.New("vCenter has forgotten the task"))
		}
		info = current.Info
		return info.State == types.TaskInfoStateSuccess || info.State == types.TaskInfoStateError, err
	})
	if err == nil && info.Error != nil {
		err = taskError{info.Error}
	}
	return info, err
}

// wait is finish for a task with no result, as in c.wait(ctx)(vm.PowerOn(ctx)).
func (c *conn) wait(ctx context.Context) func(*object.Task, error) error {
	return func(task *object.Task, started error) error {
		_, err := c.finish(ctx, task, started)
		return err
	}
}

type taskError struct{ cause *types.LocalizedMethodFault }

func (e taskError) Fault() types.BaseMethodFault { return e.cause.Fault }

func (e taskError) Error() string {
	if e.cause.LocalizedMessage != "" {
		return e.cause.LocalizedMessage
	}
	return strings.TrimPrefix(fmt.Sprintf("%T", e.cause.Fault), "*types.")
}

// escape and unescape convert a name to and from the way that vCenter stores it.
func escape(name string) string {
	return strings.NewReplacer("%", "%25", "/", "%2f", `\`, "%5c").Replace(name)
}

func unescape(name string) string {
	if !strings.Contains(name, "%") {
		return name
	}
	return strings.NewReplacer("%25", "%", "%2f", "/", "%2F", "/", "%5c", `\`, "%5C", `\`).Replace(name)
}
