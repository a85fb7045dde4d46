package deploy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/client/apitypes"
	"github.com/tagplane/tagplane/internal/server/deploy/deploytest"
	"github.com/tagplane/tagplane/internal/server/store/storetest"
)

// chain has machines that each need the address of the one before, and read more.
func chain(length int, more string) string {
	var text strings.Builder
	text.WriteString("resources:\n  m0: {type: Cloud.Machine, properties: {image: ubuntu}}\n")
	for i := 1; i < length; i++ {
		const link = `  m%d: {type: Cloud.Machine, properties: {image: ubuntu, role: web, cloudConfig: "${resource.m%d.address} %s"}}` + "\n"
		fmt.Fprintf(&text, link, i, i-1, more)
	}
	return text.String()
}

func TestADryRunKnowsOnlyWhatIsMadeEarlier(t *testing.T) {
	r := rig(t)
	r.Deploy(deploytest.Request("fine", chain(3, "${self.name} ${self.role} ${self.zone}")))
	for _, late := range []string{"self.address", "self.id", "self['address']", "resource.m1.address", "resource['m' + 1].address", "resource.m2.address"} {
		_, err := r.Engine.Deploy(t.Context(), deploytest.Request("late", chain(3, "${"+late+"}")))
		r.Refuses(err, apitypes.Invalid, "cloudConfig")
	}
}

func BenchmarkChain(b *testing.B) {
	r := deploytest.New(b, storetest.SQLite(b))
	r.Apply(deploytest.Estate)
	made := 0
	for _, length := range []int{100, 1000} {
		b.Run(fmt.Sprint(length), func(b *testing.B) {
			template := chain(length, "${self.name}")
			for b.Loop() {
				made++
				r.Deploy(deploytest.Request(fmt.Sprint("chain-", made), template))
			}
		})
	}
}
