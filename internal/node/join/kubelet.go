package join

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tagplane/tagplane/internal/kube"
)

// restartKubelet returns nil once the kubelet has stayed up and has reached an
// API server. systemd alone calls a kubelet active that can reach nothing.
func (o Options) restartKubelet(ctx context.Context) error {
	bounded, cancel := context.WithTimeout(ctx, o.RestartTimeout)
	defer cancel()
	if err := o.systemctl(bounded, "restart"); err != nil {
		return err
	}
	var upSince time.Time
	var before *heartbeat // the first one seen, which may be the old process's
	quiet := o
	quiet.Notef = func(string, ...any) {}
	return quiet.await(ctx, o.RestartTimeout+o.Settle, o.Unit, func(ctx context.Context) error {
		if err := o.systemctl(ctx, "is-active"); err != nil {
			upSince = time.Time{}
			return err
		}
		upSince = cmp.Or(upSince, time.Now())
		beat, err := o.heartbeat(ctx)
		if err != nil {
			return err
		}
		switch before = cmp.Or(before, &beat); {
		case time.Since(upSince) < o.Settle:
			return errors.New("it does not stay up")
		case beat != noHeartbeat && beat == *before:
			return errors.New("it runs, but does not renew its Lease")
		}
		return nil
	})
}

func (o Options) systemctl(ctx context.Context, verb string) error {
	output, err := o.Host.Run(ctx, "systemctl", verb, o.Unit)
	if state := strings.TrimSpace(string(output.Stdout)); err == nil && output.ExitCode != 0 && state != "" {
		return fmt.Errorf("it is %s", state)
	}
	return cmp.Or(err, output.Err())
}

// heartbeat is when the kubelet last renewed its Lease, by its own clock.
type heartbeat string

const noHeartbeat heartbeat = ""

func (o Options) heartbeat(ctx context.Context) (heartbeat, error) {
	type lease struct {
		Spec struct {
			RenewTime heartbeat `json:"renewTime"`
		} `json:"spec"`
	}
	got, err := kube.Get[lease](ctx, o.Admin, "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/"+o.Node)
	if apierrors.IsNotFound(err) {
		return noHeartbeat, nil
	}
	return got.Spec.RenewTime, err
}
