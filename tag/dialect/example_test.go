package dialect_test

import (
	"errors"
	"fmt"

	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

func Example() {
	for _, name := range []string{"azure", "aws", "gcp", "kubernetes"} {
		cloud, _ := dialect.Named(name)
		fmt.Println(name, cloud.Sanitize(tag.Tag{Key: "Cost Center", Value: "R&D"}))
	}
	// Output:
	// azure Cost_Center:R&D
	// aws Cost Center:R_D
	// gcp cost_center:r_d
	// kubernetes Cost_Center:R_D
}

func ExampleDialect_Render() {
	gcp, _ := dialect.Named("gcp")
	result, err := gcp.Render([]tag.Tag{{Key: "Cost Center", Value: "7"}, {Key: "cost.center", Value: "42"}}, dialect.Options{})
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Println(result.Tags)
	fmt.Println(result.Warnings[0].Message)
	// Output:
	// [cost_center:42]
	// on gcp, "Cost Center=7" and "cost.center=42" share the key "cost_center"; "cost.center=42" is written last and wins
}

func ExampleRefusedError() {
	aws, _ := dialect.Named("aws")
	tags := []tag.Tag{{Key: "team", Value: "web"}, {Key: "aws:owner", Value: "ops"}}
	_, err := aws.Render(tags, dialect.Options{})
	if refused, ok := errors.AsType[*dialect.RefusedError](err); ok {
		for _, reason := range refused.Reasons {
			fmt.Println(reason.Kind, tags[reason.Index].Key)
		}
	}
	// Output: refused-key aws:owner
}

func ExampleOptions() {
	gcp, _ := dialect.Named("gcp")
	result, _ := gcp.Render([]tag.Tag{{Key: "Team", Value: "a"}, {Key: "team", Value: "b"}}, dialect.Options{OnCollision: dialect.Suffix})
	fmt.Println(len(result.Tags))
	// Output: 2
}
