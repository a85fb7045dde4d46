package kubernetes

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"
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

// requestOf is what the scheduler sets aside for a pod, also while it is resized.
func requestOf(pod *corev1.Pod) amount {
	return amountOf(resource.PodRequests(pod, resource.PodResourcesOptions{
		UseStatusResources: true, InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}))
}
