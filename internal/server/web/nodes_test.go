package web_test

import (
	"testing"

	"github.com/tagplane/tagplane/internal/server/web"
)

func TestANodeShowsTheWorstOfItsParts(t *testing.T) {
	v := stockedSite(t, web.Config{}).as("admin")
	const message = "NotReady: container runtime network not ready"
	v.get("/nodes?unwell=1").has(200, "worker-3 worker · fsn1-dc14 failing "+message, "Takes no new Pods, for DiskFailing").lacks("worker-1", "control-1")
	v.get("/node?cluster=edge&name=worker-3").has(200, "worker-3 failing", "Kubelet failing "+message)
	v.get("/node?cluster=edge&name=control-1").has(200, "control-1 ok", "Switched off")
}
