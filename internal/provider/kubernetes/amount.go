package kubernetes

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/resource"

	"github.com/tagplane/tagplane/inventory"
)

// amount is a size in the cluster's own units, so that sums are rounded only once.
type amount struct{ milliCPU, bytes, gpu int64 }

func amountOf(list corev1.ResourceList) amount {
	nvidia := list["nvidia.com/gpu"]
	amd := list["amd.com/gpu"]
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

const mebibyte = 1 << 20

// room returns a node's capacity and use in whole units. What is free is rounded only
// once, so that a machine fits exactly when a pod of its size would.
func room(allocatable, requested amount) (capacity, used inventory.Size) {
	capacity.CPU, used.CPU = inUnits(allocatable.milliCPU, requested.milliCPU, 1000)
	capacity.MemoryMB, used.MemoryMB = inUnits(allocatable.bytes, requested.bytes, mebibyte)
	capacity.GPU = allocatable.gpu
	used.GPU = requested.gpu
	return capacity, used
}

func inUnits(allocatable, requested, unit int64) (capacity, used int64) {
	capacity = max(allocatable/unit, 1) // 0 would mean no limit
	free := (allocatable - requested) / unit
	if requested > allocatable {
		free = -((requested - allocatable + unit - 1) / unit)
	}
	return capacity, capacity - free
}
