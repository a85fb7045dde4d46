package vsphere

import (
	"cmp"
	"context"
	"time"

	"github.com/vmware/govmomi/vim25/types"

	"github.com/tagplane/tagplane/internal/provider"
)

// SetPower lets the guest shut down first, if it runs VMware Tools.
func (v *VCenter) SetPower(ctx context.Context, h provider.Handle, on bool) error {
	return v.withMachine(ctx, h, func(m *machine) error {
		if on {
			return m.powerOn(ctx)
		}
		if err := m.shutDown(ctx); err != nil {
			return err
		}
		return m.powerOff(ctx)
	})
}

func (m *machine) powerOn(ctx context.Context) error {
	if m.isOn() {
		return nil
	}
	return ignorePowerState(m.wait(ctx)(m.vm.PowerOn(ctx)))
}

func (m *machine) powerOff(ctx context.Context) error {
	if m.state.Runtime.PowerState == types.VirtualMachinePowerStatePoweredOff {
		return nil
	}
	return ignorePowerState(m.wait(ctx)(m.vm.PowerOff(ctx)))
}

// ignorePowerState accepts that the machine got there by itself meanwhile.
func ignorePowerState(err error) error {
	if isFault[*types.InvalidPowerState](err) {
		return nil
	}
	return err
}

// shutDown returns nil also if the guest does not stop in time.
func (m *machine) shutDown(ctx context.Context) error {
	tools := cmp.Or(m.state.Guest, &types.GuestInfo{}).ToolsRunningStatus
	if !m.isOn() || tools != string(types.VirtualMachineToolsRunningStatusGuestToolsRunning) || m.vm.ShutdownGuest(ctx) != nil {
		return nil
	}
	return m.env.WaitBestEffort(ctx, 3*time.Minute, func() (bool, error) {
		err := m.refresh(ctx)
		return !m.isOn(), err
	})
}
