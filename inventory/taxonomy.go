package inventory

// TagKey declares one key of the organization's tagging strategy. Its Name is
// the key, and its Description the meaning.
type TagKey struct {
	Meta
	Owner string `json:"owner,omitempty"`
}
