package scaffold_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/internal/template"
	"github.com/tagplane/tagplane/internal/template/scaffold"
)

func BenchmarkLargeEnum(b *testing.B) {
	const text = `
inputs:
  site: {type: string, enum: [%s]}
resources:
  app: {type: Cloud.Machine, properties: {flavor: small, image: ubuntu, constraints: [{tag: "site:${input.site}"}]}}
`
	for _, size := range []int{2000, 20_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			values := make([]string, size)
			for i := range values {
				values[i] = fmt.Sprint("s", i)
			}
			t, err := template.Parse(source.File{Name: "t.yaml", Text: fmt.Appendf(nil, text, strings.Join(values, ", "))})
			if err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			for b.Loop() {
				if result, err := scaffold.Build([]*template.Template{t}, template.Options{}); err != nil || result.Placed != result.Requests {
					b.Fatal(result, err)
				}
			}
		})
	}
}
