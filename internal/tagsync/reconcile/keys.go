package reconcile

import (
	"slices"
	"strconv"
	"strings"

	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// keys looks keys up as one cloud compares them.
type keys struct{ dialect *dialect.Dialect }

func keysOf(account inventory.Account) keys {
	d, _ := dialect.Named(string(account.Type)) // every type of account has one
	return keys{&d}
}

func (k keys) same(a, b string) bool {
	return a == b || strings.EqualFold(a, b) && k.dialect.FoldKey(a) == k.dialect.FoldKey(b)
}

func (k keys) among(list []string, key string) bool {
	return slices.ContainsFunc(list, func(other string) bool { return k.same(other, key) })
}

// values returns the sorted values of key.
func (k keys) values(tags tag.Set, key string) []string {
	var values []string
	for _, t := range tags {
		if k.same(t.Key, key) {
			values = append(values, k.dialect.FoldValue(t))
		}
	}
	slices.Sort(values)
	return slices.Compact(values)
}

// spelling returns key as the resource already has it, if it does.
func (k keys) spelling(tags tag.Set, key string) string {
	for _, t := range tags {
		if k.same(t.Key, key) {
			return t.Key
		}
	}
	return key
}

// claim returns the claim on key, or nil.
func (k keys) claim(claims []Claim, key string) *Claim {
	for i := range claims {
		if k.same(claims[i].Key, key) {
			return &claims[i]
		}
	}
	return nil
}

// withClaim returns a copy of claims in which key has this claim, or none for nil.
func (k keys) withClaim(claims []Claim, key string, claim *Claim) []Claim {
	claims = slices.DeleteFunc(slices.Clone(claims), func(c Claim) bool { return k.same(c.Key, key) })
	if claim != nil {
		claims = append(claims, *claim)
	}
	return claims
}

// holds reports whether a key still is as its claim's owner left it.
func (k keys) holds(claim Claim, tags tag.Set) bool {
	return slices.Equal(k.values(tags, claim.Key), claim.Values)
}

// Quote words the values of a key: `"a"`, `"a", "b"`, or `absent`.
func Quote(values []string) string {
	if len(values) == 0 {
		return "absent"
	}
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = strconv.Quote(value)
	}
	return strings.Join(quoted, ", ")
}
