package audit

import (
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tagplane/tagplane/internal/kube"
	"github.com/tagplane/tagplane/internal/node/catalog"
	"github.com/tagplane/tagplane/internal/node/health"
)

// providedBy is "robot" on a dedicated server, by Hetzner's cloud controller. The CSI driver avoids those nodes too.
const providedBy = "instance.hetzner.cloud/provided-by"

func (a *auditor) checkHardware() {
	keys := a.Keys
	labels := a.object.Labels
	value, labelled := labels[keys.MachineType.Name]
	isRootServer := labels[keys.RootServer.Name] == catalog.True
	switch machine := catalog.MachineType(value); {
	case !labelled:
		a.errorf(MissingMachineType, keys.MachineType.Name, "%s is missing; does the agent run on this node?", keys.MachineType.Name)
	case machine == catalog.UnknownType:
		a.warnf(UnknownMachineType, keys.MachineType.Name, "the agent cannot tell the machine type; give it --machine-type")
	case machine == catalog.BareMetal && keys.RoleOf(labels) == catalog.Worker && !isRootServer && labels[providedBy] != "robot":
		a.warnf(MissingRootServer, keys.RootServer.Name,
			"this bare-metal worker lacks %s=true, so Pods with cloud volumes can land on it", keys.RootServer.Name)
	case machine.IsVM():
		if labels[keys.Virtualization.Name] == catalog.KVM {
			a.errorf(KVMOnVM, keys.Virtualization.Name,
				"%s=kvm is for bare metal, and the machine type is %s", keys.Virtualization.Name, machine)
		}
		if isRootServer {
			a.errorf(RootServerOnVM, keys.RootServer.Name,
				"%s is for bare metal, and the machine type is %s", keys.RootServer.Name, machine)
		}
	}
}

func (a *auditor) checkRole() {
	worker := a.Keys.Worker.Name
	if _, isWorker := a.object.Labels[worker]; isWorker && a.Keys.RoleOf(a.object.Labels) == catalog.ControlPlane {
		a.errorf(TwoRoles, worker, "this control plane has %s, so Pods that ask for a worker can land on it", worker)
	}
}

func (a *auditor) checkJoin() {
	pending := a.Keys.KubeletLocalPending.Name
	done := a.Keys.KubeletLocalDone.Name
	if text, ok := a.object.Annotations[done]; ok {
		if _, err := time.Parse(time.RFC3339, text); err != nil {
			a.errorf(BadValue, done, "%s is %q, which is not an RFC 3339 time", done, text)
		}
	}
	if _, ok := a.object.Labels[pending]; !ok {
		return
	}
	switch since := a.pendingSince(); {
	case since.IsZero():
		a.warnf(PendingTooLong, pending, "%s is pending, and the Node does not say since when", pending)
	case a.Now.Sub(since) > a.MaxPending:
		a.errorf(PendingTooLong, pending, "%s has been pending for %s; run tagplane-agent join again", pending, a.age(since))
	}
}

// pendingSince falls back on the Node's age, since kubectl hides managed fields by default.
func (a *auditor) pendingSince() time.Time {
	for _, owner := range kube.LabelOwners(a.object.ObjectMeta)[a.Keys.KubeletLocalPending.Name] {
		if !owner.Since.IsZero() {
			return owner.Since
		}
	}
	return a.object.CreationTimestamp.Time
}

func (a *auditor) checkHealth() {
	for _, domain := range a.Keys.DomainsIn(a.object.Annotations) {
		key := a.Keys.Annotation(domain)
		switch doc, err := health.Decode(a.object.Annotations[key]); {
		case err != nil:
			a.warnf(UnreadableHealth, key, "%s cannot be read: %v", key, err)
		case doc.Stale(a.Now):
			a.errorf(StaleHealth, key, "%s is %s old, more than three intervals", key, a.age(doc.CheckedAt))
		}
	}
}

func (a *auditor) age(since time.Time) string { return duration.HumanDuration(a.Now.Sub(since)) }
