package kubernetes

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
)

// amount is a size in the cluster's own units, so that sums are rounded only once.
type amount struct{ milliCPU, bytes, gpu int64 }

func amountOf(list corev1.ResourceList) amount {
	nvidia, amd := list["nvidia.com/gpu"], list["amd.com/gpu"]
	return amount{list.Cpu().MilliValue(), list.Memory().Value(), nvidia.Value() + amd.Value()}
}

func (a amount) plus(b amount) amount {
	return amount{a.milliCPU + b.milliCPU, a.bytes + b.bytes, a.gpu + b.gpu}
}

func (a amount) atLeast(b amount) amount {
	return amount{max(a.milliCPU, b.milliCPU), max(a.bytes, b.bytes), max(a.gpu, b.gpu)}
}

// requestOf is what the scheduler sets aside for a pod: the most that it needs
// at once. Init containers run one by one, beside the sidecars started before them.
func requestOf(pod *corev1.PodSpec) amount {
	var running, peak amount
	for _, container := range pod.InitContainers {
		with := running.plus(amountOf(container.Resources.Requests))
		if policy := container.RestartPolicy; policy != nil && *policy == corev1.ContainerRestartPolicyAlways {
			running = with
		}
		peak = peak.atLeast(with)
	}
	for _, container := range pod.Containers {
		running = running.plus(amountOf(container.Resources.Requests))
	}
	peak = peak.atLeast(running)
	if pod.Resources != nil {
		whole := amountOf(pod.Resources.Requests)
		peak.milliCPU, peak.bytes = cmp.Or(whole.milliCPU, peak.milliCPU), cmp.Or(whole.bytes, peak.bytes)
	}
	return peak.plus(amountOf(pod.Overhead))
}
