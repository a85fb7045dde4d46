package providertest

import (
	"testing"

	"github.com/tagplane/tagplane/internal/provider"
	"github.com/tagplane/tagplane/inventory"
)

func TestMemoryKeepsTheContract(t *testing.T) {
	Run(t, func(*testing.T) Subject {
		m := NewMemory()
		return Subject{Provider: m, Fake: m, Cloud: inventory.AWS, Type: provider.VM, PageSize: MemoryPageSize}
	})
}
