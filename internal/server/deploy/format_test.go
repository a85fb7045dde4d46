package deploy

import (
	"database/sql"
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/report"
	"github.com/tagplane/tagplane/internal/server/deployment"
	"github.com/tagplane/tagplane/internal/server/provisioning"
	"github.com/tagplane/tagplane/internal/server/reservations"
	"github.com/tagplane/tagplane/internal/server/seal"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
	"github.com/tagplane/tagplane/internal/sqldb"
)

// The API shows only some of what is stored of a deployment. This covers the rest.
func TestEveryStoredFieldOfTheSampleIsRead(t *testing.T) {
	db := storetest.Folder(storetest.SampleFolder(t)).Open(t).DB().Reader()
	key, err := seal.NewKey(strings.Repeat("test", 8))
	if err != nil {
		t.Fatal(err)
	}
	asIs := func(data []byte, _ string) ([]byte, error) { return data, nil }
	for _, column := range []struct {
		query string
		open  func(data []byte, id string) ([]byte, error)
		into  func() any
	}{
		{`SELECT id, progress FROM deployments`, asIs, func() any { return new(deployment.Progress) }},
		{`SELECT id, state FROM resources`, asIs, func() any { return new(deployment.Resource) }},
		{`SELECT deployment, holding FROM reservations`, asIs, func() any { return new(reservations.Holding) }},
		{`SELECT deployment, document FROM decisions`, asIs, func() any { return new(report.Document) }},
		{`SELECT deployment, sealed FROM decisions WHERE sealed IS NOT NULL`, key.Open, func() any { return new(provisioning.StoredRequest) }},
	} {
		rows, err := sqldb.Collect(t.Context(), db, func(rows *sql.Rows) (stored []byte, err error) {
			var id string
			if err := rows.Scan(&id, &stored); err != nil {
				return nil, err
			}
			return column.open(stored, id)
		}, column.query)
		if err != nil || len(rows) == 0 {
			t.Fatalf("%s: %d rows, %v", column.query, len(rows), err)
		}
		for _, stored := range rows {
			value := column.into()
			decodeErr := json.Unmarshal(stored, value)
			read, err := json.Marshal(value)
			if err := errors.Join(decodeErr, err); err != nil {
				t.Fatal(err)
			}
			storetest.Whole(t, column.query, stored, read)
		}
	}
}
