// Package join makes a machine a control plane at its first boot: it gives the
// Node its role, and moves the kubelet to the API server on the same machine.
//
// The only record of progress is the Node itself, and every step can be done
// twice, so a run that was killed is finished by the next.
package join

import (
	"context"
	"fmt"
	"time"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/host"
)

const (
	manager      = "tagplane-join"
	pollInterval = 500 * time.Millisecond
)

// Options say what to join.
type Options struct {
	Node string
	// Admin may set a Node's role, which a kubelet may not.
	Admin *kube.Client
	Keys  *catalog.Catalog
	Host  *host.Host
	// Kubeconfig is the path of the kubelet's, on the host.
	Kubeconfig string
	// LocalServer is the URL of this machine's API server. If it is empty, it is
	// taken from the server's static Pod.
	LocalServer string
	Unit        string
	// Timeout bounds each wait for an API server, and RestartTimeout that for the kubelet.
	Timeout, RestartTimeout time.Duration
	// Settle is how long the kubelet must stay up to count as back.
	Settle time.Duration
	Now    func() time.Time
	// Notef tells of each step.
	Notef func(format string, args ...any)
}

// Result is how a join ended.
type Result struct {
	Node string `json:"node"`
	// Changed is false if an earlier run had finished.
	Changed bool   `json:"changed"`
	DoneAt  string `json:"doneAt"`
}

// Run joins, or finishes a join that was begun.
func Run(ctx context.Context, o Options) (Result, error) {
	var node kube.Node
	err := o.await(ctx, o.Timeout, "the Node "+o.Node, func(ctx context.Context) (err error) {
		node, err = kube.Get[kube.Node](ctx, o.Admin, kube.NodePath(o.Node))
		return err
	})
	if err != nil {
		return Result{}, err
	}
	doneAt, done := node.Annotations[o.Keys.KubeletLocalDone.Name]
	if _, pending := node.Labels[o.Keys.KubeletLocalPending.Name]; done && !pending {
		return Result{Node: o.Node, DoneAt: doneAt}, nil
	}
	if err := o.confirmLocalServer(ctx); err != nil {
		return Result{}, err
	}
	if err := o.begin(ctx, node); err != nil {
		return Result{}, err
	}
	if err := o.moveKubelet(ctx); err != nil {
		return Result{}, err
	}
	doneAt = o.Now().UTC().Format(time.RFC3339)
	return Result{Node: o.Node, Changed: true, DoneAt: doneAt}, o.finish(ctx, node, doneAt)
}

func (o Options) begin(ctx context.Context, node kube.Node) error {
	intent := node.Intent()
	intent.Labels = map[string]string{o.Keys.ControlPlane.Name: "", o.Keys.KubeletLocalPending.Name: catalog.True}
	err := o.await(ctx, o.Timeout, "the role to be accepted", func(ctx context.Context) error {
		_, err := kube.Apply(ctx, o.Admin, kube.NodePath(o.Node), manager, intent)
		return finalIfGone(err)
	})
	if err == nil {
		o.Notef("gave %s the control-plane role", o.Node)
	}
	return err
}

// finish patches, because an apply would leave a marker that someone else also set.
func (o Options) finish(ctx context.Context, node kube.Node, doneAt string) error {
	patch := kube.Patch{Metadata: kube.MetadataPatch{
		UID:         node.UID,
		Labels:      map[string]*string{o.Keys.KubeletLocalPending.Name: nil},
		Annotations: map[string]*string{o.Keys.KubeletLocalDone.Name: &doneAt},
	}}
	return o.await(ctx, o.Timeout, "the end of the join to be recorded", func(ctx context.Context) error {
		_, err := kube.Merge[kube.Node](ctx, o.Admin, kube.NodePath(o.Node), manager, patch)
		return finalIfGone(err)
	})
}

// awaitLocalServer returns the local API server once it accepts the kubelet, with the kubelet's kubeconfig.
func (o Options) awaitLocalServer(ctx context.Context) (server string, file kubeconfig, err error) {
	// The file is read at each try, since the kubelet writes it once it has its certificate.
	err = o.await(ctx, o.Timeout, "the local API server to accept the kubelet", func(ctx context.Context) (err error) {
		if server, err = o.localServer(); err != nil {
			return err
		}
		if file, err = readKubeconfig(o.Host, o.Kubeconfig); err != nil {
			return err
		}
		return file.probe(ctx, server, o.Node)
	})
	return server, file, err
}

func (o Options) moveKubelet(ctx context.Context) error {
	server, file, err := o.awaitLocalServer(ctx)
	if err != nil {
		return err
	}
	if err := file.pointAt(server); err != nil {
		return err
	}
	o.Notef("pointed %s at %s", o.Kubeconfig, server)
	if err := o.restartKubelet(ctx); err != nil {
		if ctx.Err() != nil {
			return ctx.Err() // an interruption is no verdict on the kubelet
		}
		return fmt.Errorf("the kubelet did not come back: %w\n%s", err, o.rollBack(ctx, file))
	}
	o.Notef("restarted %s", o.Unit)
	return nil
}

// rollBack returns what it did, in words.
func (o Options) rollBack(ctx context.Context, file kubeconfig) string {
	switch err := file.restore(); {
	case host.Absent(err):
		return "there is no earlier kubeconfig to restore: it named the local API server already"
	case err != nil:
		return fmt.Sprintf("its kubeconfig could not be restored: %v", err)
	}
	if err := o.restartKubelet(ctx); err != nil {
		return fmt.Sprintf("its kubeconfig was restored, and it did not come back with that either: %v", err)
	}
	return "its kubeconfig was restored, and it runs as before"
}
