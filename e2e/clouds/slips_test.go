//go:build e2e

package clouds_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/tagplane/tagplane/internal/testkit/moto"
)

// apply writes one rule for the instances of this test, and applies it.
func (o *operator) apply(code int, selected, rule string) {
	o.t.Helper()
	o.write("rules.yaml", fmt.Sprintf(`{owner: ops, rules: [{account: aws, select: {types: [vm], tags: ["%s"]}, %s}]}`, selected, rule))
	o.run(code, "tags apply rules.yaml --yes")
}

func (o *operator) dropRules() {
	o.t.Helper()
	o.write("rules.yaml", "{owner: ops, rules: []}")
	o.run(0, "tags apply rules.yaml --yes")
}

func TestNoSlipLosesATagOnEC2(t *testing.T) {
	account := moto.Start(t)
	for name, slip := range map[string]func(*operator){
		"another account's credentials": func(o *operator) {
			id := o.launch("case:credentials", "team:old")
			o.apply(0, "case:credentials", "set: {team: new}, overwrite: true")
			role := &sts.AssumeRoleInput{RoleArn: new("arn:aws:iam::222222222222:role/other"), RoleSessionName: new("other")}
			other, own := must(sts.NewFromConfig(o.config).AssumeRole(t.Context(), role))(o.t).Credentials, o.env
			o.env = append(slices.Clone(own), "AWS_ACCESS_KEY_ID="+*other.AccessKeyId)
			o.run(3, "tags apply rules.yaml --yes")
			o.run(3, "tags undo 1 --yes")
			o.env = own
			o.dropRules()
			o.want(id, "case:credentials", "team:old")
		},
		"a misspelt selector": func(o *operator) {
			id := o.launch("case:selector")
			o.apply(0, "case:selector", "set: {cost: 42}")
			o.apply(1, "case:selectr", "set: {cost: 42}")
			o.want(id, "case:selector", "cost:42")
		},
		"deleting a finished rename": func(o *operator) {
			id := o.launch("stage:live")
			o.apply(0, "stage:live", "set: {env: prod}, remove: [stage]")
			o.dropRules()
			o.want(id, "env:prod")
		},
		"a refused write": func(o *operator) {
			id := o.launch("Tier:gold")
			o.intercept.Store(new(func(action string) bool { return action == "CreateTags" }))
			o.apply(3, "Tier:gold", "set: {tier: gold}, remove: [Tier]")
			o.want(id, "Tier:gold")
		},
		"valid tags": func(o *operator) {
			id := o.launch("case:valid")
			o.apply(0, "case:valid", `set: {team: R&D, hours: "cron(0 8 * * ?)"}`)
			o.want(id, "case:valid", "team:R&D", "hours:cron(0 8 * * ?)")
		},
		"a type that AWS lacks": func(o *operator) {
			o.write("rules.yaml", "{owner: ops, rules: [{account: aws, select: {types: [bucket]}, set: [a]}]}")
			o.run(2, "tags plan rules.yaml")
		},
	} {
		t.Run(name, func(t *testing.T) { slip(newOperator(t, account)) })
	}
}
