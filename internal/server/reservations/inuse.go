package reservations

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/server/store"
	"github.com/tagplane/tagplane/inventory"
)

const namedUsers = 3

// InUse is an object that an inventory lacks although deployments use it.
type InUse struct {
	Object
	Deployments int `json:"deployments"`
	// Examples names the oldest few, as PROJECT/NAME.
	Examples []string `json:"examples"`
}

func (u InUse) String() string {
	users := strings.Join(u.Examples, ", ")
	if more := u.Deployments - len(u.Examples); more > 0 {
		users += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("%s is used by %s", u.Object, users)
}

// Missing lists what deployments use and inv lacks.
func Missing(ctx context.Context, q store.Queries, inv *inventory.Inventory) ([]InUse, error) {
	present := objectsOf(inv)
	users := map[Object][]string{}
	err := q.Changes(ctx, 0, func(r store.Reservation) error {
		holding, err := decodeHolding(r.Deployment, r.Holding)
		for _, object := range holding.Uses {
			if !present[object] {
				users[object] = append(users[object], r.Deployment)
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var missing []InUse
	for _, object := range slices.SortedFunc(maps.Keys(users), Object.Compare) {
		use := InUse{Object: object, Deployments: len(users[object])}
		for _, id := range users[object][:min(use.Deployments, namedUsers)] {
			d, err := q.Deployment(ctx, id)
			if err != nil {
				return nil, err
			}
			use.Examples = append(use.Examples, d.Project+"/"+d.Name)
		}
		missing = append(missing, use)
	}
	return missing, nil
}
