package deploy_test

import (
	"fmt"
	"testing"

	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// keptOfDeleted reserves and deletes some machines, and returns how many bytes that adds to the database.
func keptOfDeleted(tb testing.TB, machines int) int {
	r := deploytest.New(tb, storetest.SQLite(tb))
	r.Apply(deploytest.Estate)
	size := func() int {
		bytes, err := sqldb.One(tb.Context(), r.Store.DB().Reader(), sqldb.Column[int], `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`)
		r.Must(err)
		return bytes
	}
	before := size()
	id := r.Deploy(reserving("large", fmt.Sprintf("resources: {app: {type: Cloud.Machine, properties: {count: %d, image: ubuntu}}}", machines)))
	r.Delete(id)
	if detail := r.Show(id); len(detail.Resources) != machines || len(detail.Placement.Resources) != machines {
		tb.Errorf("it shows %d resources, and the reasons for %d", len(detail.Resources), len(detail.Placement.Resources))
	}
	return size() - before
}

func TestADeletedDeploymentTakesLittleRoom(t *testing.T) {
	t.Parallel()
	if kept := keptOfDeleted(t, 500); kept > 500*300 {
		t.Errorf("500 machines left %d bytes", kept)
	}
}

func BenchmarkHistory(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(keptOfDeleted(b, 10_000))/1e6, "kept-MB")
	}
}
