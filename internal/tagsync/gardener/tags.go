package gardener

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/tag"
	"github.com/tagplane/tagplane/tag/dialect"
)

// The keys that Gardener knows its resources by.
const (
	nameKey          = "Name"
	clusterKeyPrefix = "kubernetes.io-cluster-"
	roleKey          = "kubernetes.io-role-node"
	poolKey          = "worker.gardener.cloud_pool"
	scaleSetKey      = "machineset.azure.extensions.gardener.cloud"
	scaleSetPoolKey  = scaleSetKey + ".worker-name"
	managedKey       = "managed-by-gardener"
	shootNameKey     = "gardener-shoot-name"
	typeKey          = "Type"
	bastionType      = "gardenctl"
)

func azure() dialect.Dialect {
	d, _ := dialect.Named("azure")
	return d
}

func (s *Shoot) clusterKey() string {
	return azure().SanitizeKey(strings.ToLower(clusterKeyPrefix + s.TechnicalID))
}

// VMTags returns the tags of a pool's VMs: those that mark ownership, Gardener's
// labels, and the user's. The node agent's secret name counts towards Azure's
// limit, but only Gardener knows it: it is among the Entries and not the Tags.
// The problems are errors if Azure would refuse the set.
func (s *Shoot) VMTags(pool Pool, policy dialect.Policy) (dialect.Result, diag.List) {
	gardeners := append([]tag.Tag{{Key: nameKey, Value: s.TechnicalID}, {Key: s.clusterKey(), Value: "1"}, {Key: roleKey, Value: "1"}}, pool.Added...)
	tags := slices.Clone(gardeners)
	for _, label := range pool.Labels {
		tags = append(tags, label.Tag)
	}
	result, err := azure().Render(tags, dialect.Options{OnCollision: policy, Protected: tag.NewSet(slices.Clone(gardeners)...), LowerKeys: true})
	result.Tags = slices.DeleteFunc(result.Tags, func(t tag.Tag) bool { return t.Key == agentSecretKey })

	notes := result.Warnings
	severity := diag.Warning
	if refused, ok := errors.AsType[*dialect.RefusedError](err); ok {
		notes = refused.Reasons
		severity = diag.Error
	}
	var problems diag.List
	for _, note := range notes {
		pos := pool.Pos
		if i := note.Index - len(gardeners); i >= 0 {
			pos = pool.Labels[i].Pos
		}
		message := fmt.Sprintf("pool %q: %s", pool.Name, note.Message)
		if note.Kind == dialect.TooMany {
			message += fmt.Sprintf("; %d of them are Gardener's own", len(gardeners))
		}
		problems.Add(diag.Problem{Pos: pos, Severity: severity, Code: diag.Code(note.Kind), Message: message})
	}
	return result, problems
}

// ScaleSetTags returns the tags of a pool's scale set. A zoned Shoot has none.
func (s *Shoot) ScaleSetTags(pool string) tag.Set {
	if s.Zoned {
		return tag.Set{}
	}
	return onAzure(tag.Tag{Key: scaleSetKey, Value: "1"}, tag.Tag{Key: scaleSetPoolKey, Value: pool})
}

// PublicIPTags returns the tags of the public IPs that Gardener makes.
func (s *Shoot) PublicIPTags() tag.Set {
	return onAzure(tag.Tag{Key: managedKey, Value: "true"}, tag.Tag{Key: shootNameKey, Value: s.TechnicalID})
}

// Bastion is a jump host. Its VM, NIC and public IP have the same tags.
type Bastion struct {
	Name string  `json:"name"`
	Tags tag.Set `json:"tags"`
}

// Bastion returns the host that Gardener makes for a Bastion object of that name.
func (s *Shoot) Bastion(name string) Bastion {
	const keptBytes, hashDigits = 33, 5
	whole := s.TechnicalID + "-" + name
	sum := sha256.Sum256([]byte(whole))
	start := strings.ToValidUTF8(whole[:min(len(whole), keptBytes)], "")
	host := start + "-bastion-" + hex.EncodeToString(sum[:])[:hashDigits]
	return Bastion{host, onAzure(tag.Tag{Key: nameKey, Value: host}, tag.Tag{Key: typeKey, Value: bastionType})}
}

func onAzure(tags ...tag.Tag) tag.Set {
	for i, t := range tags {
		tags[i] = azure().Sanitize(t)
	}
	return tag.NewSet(tags...)
}
