package deploy

import (
	"testing"

	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
)

func TestTheFirstReleasesMachinesRunWithUnknownConstraints(t *testing.T) {
	db := storetest.Folder(storetest.SampleFolder(t)).Open(t)
	machines, err := deployment.Running(t.Context(), db.Queries, &reservations.State{}, nil)
	if err != nil || len(machines) == 0 {
		t.Fatalf("%d machines, %v", len(machines), err)
	}
	for _, m := range machines {
		if !m.ConstraintsUnknown || m.Name == "" || m.Compute == "" || m.Project == "" || len(m.Tags) == 0 {
			t.Errorf("%+v", m)
		}
	}
}
