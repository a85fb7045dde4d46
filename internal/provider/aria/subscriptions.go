package aria

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tagplane/tagplane/internal/base/secret"
	"github.com/tagplane/tagplane/internal/source"
	"github.com/tagplane/tagplane/inventory"
)

type subscription struct {
	object
	Topic        text   `json:"eventTopicId"`
	Blocking     flag   `json:"blocking"`
	Disabled     flag   `json:"disabled"`
	Priority     amount `json:"priority"`
	Criteria     text   `json:"criteria"`
	RunnableType text   `json:"runnableType"`
	RunnableID   text   `json:"runnableId"`
	Constraints  struct {
		Projects oneOrMany `json:"projectId"`
	} `json:"constraints"`
}

type action struct {
	object
	ProjectID  text `json:"projectId"`
	Type       text `json:"actionType"`
	Runtime    text `json:"runtime"`
	Entrypoint text `json:"entrypoint"`
	Source     text `json:"source"`
	Compressed text `json:"compressedContent"`
	// Inputs are constants that the script gets beside the event.
	Inputs json.RawMessage `json:"inputs"`
}

// actionReply takes an action alone, or first in a list or a page.
type actionReply struct{ action *action }

func (r *actionReply) UnmarshalJSON(data []byte) error {
	var p page
	if json.Unmarshal(data, &p) == nil && len(p.items) > 0 {
		data = p.items[0]
	}
	return json.Unmarshal(data, r.action)
}

// movingTopics are those on which a blocking subscription can choose another place.
var movingTopics = []string{"compute.reservation.pre", "compute.allocation.pre", "network.configure", "disk.allocation.pre"}

func (s subscription) topic() string { return s.Topic.trimmed() }

// convertSubscriptions names those that can move a machine, and makes hooks of
// those that tagplane can run.
func (c *converter) convertSubscriptions() (hooks []inventory.Hook, scripts []File) {
	active := slices.DeleteFunc(slices.Clone(c.subscriptions), func(s subscription) bool { return bool(s.Disabled) })
	var claims []claim
	var leftOut []string
	for i, name := range nameAll(c, "subscription", active) {
		s := active[i]
		var projects []string
		for _, id := range s.Constraints.Projects {
			if project := c.projectByID[id]; project != nil {
				projects = append(projects, project.Name)
			}
		}
		if slices.Sort(projects); len(projects) == 0 && len(s.Constraints.Projects) > 0 {
			c.warn("the subscription %q is left out: none of its projects is listed", name)
			continue
		}
		moves := bool(s.Blocking) && slices.Contains(movingTopics, s.topic())
		if moves {
			c.caveat(inventory.Caveat{Effect: inventory.EffectMoves, Projects: projects}, "the blocking subscription %q on %s can move a machine", name, s.topic())
		}
		if !c.options.Hooks {
			if bool(s.Blocking) && !moves && s.isOnHookTopic() {
				leftOut = append(leftOut, name)
			}
			continue
		}
		a, extension, why := c.scriptOf(s)
		if why != "" {
			c.warn("the subscription %q is no hook: %s", name, why)
			continue
		}
		hook := inventory.Hook{
			Meta: meta(s.object, name), Topic: inventory.Topic(s.topic()), File: extension, Priority: int64(s.Priority), Projects: projects,
			Criteria: s.Criteria.trimmed(), NonBlocking: !bool(s.Blocking), Inputs: c.defaultInputs(name, a),
		}
		// An entrypoint may start with its module's name.
		if entry := a.Entrypoint.trimmed(); !strings.HasSuffix("."+entry, ".handler") {
			hook.Entrypoint = entry[strings.LastIndexByte(entry, '.')+1:]
		}
		hooks = append(hooks, hook)
		scripts = append(scripts, c.redactScript(string(a.Source)))
		claims = append(claims, claim{id: s.ID, name: fileName(name)})
	}
	for i, name := range uniqueFileNames(claims) {
		hooks[i].File = name + hooks[i].File
		scripts[i].Name = hooks[i].File
	}
	c.warnOfEach(leftOut, "blocking subscription", "that can change tags left out without --hooks")
	return hooks, scripts
}

func (s subscription) isOnHookTopic() bool {
	return slices.Contains(inventory.Topic("").Choices(), inventory.Topic(s.topic()))
}

// scriptOf returns a subscription's action and the extension of its file, or else why it has none to run.
func (c *converter) scriptOf(s subscription) (a action, extension, why string) {
	i := slices.IndexFunc(c.actions, func(a action) bool { return a.ID == s.RunnableID })
	switch {
	case !s.isOnHookTopic():
		return a, "", "tagplane has no topic " + s.topic()
	case strings.HasSuffix(s.RunnableType.word(), "VRO"):
		return a, "", "it runs an Orchestrator workflow; copy the script of its task into a hook"
	case i < 0:
		return a, "", "its action could not be read"
	}
	a = c.actions[i]
	extension = map[string]string{"NODEJS": ".js", "PYTHON": ".py", "POWERSHELL": ".ps1"}[a.Runtime.word()]
	switch {
	case cmp.Or(a.Type.word(), "SCRIPT") != "SCRIPT":
		why = "its action is of type " + a.Type.word() + ", and not a script"
	case a.Source.trimmed() == "":
		why = "its action is a package, and not one script"
	case extension == "":
		why = "its action needs the runtime " + a.Runtime.trimmed()
	}
	return a, extension, why
}

// defaultInputs returns an action's inputs, with REDACTED for each secret.
func (c *converter) defaultInputs(hook string, a action) json.RawMessage {
	var reader source.JSONReader
	inputs, problems := reader.Parse(source.File{Text: a.Inputs})
	if len(a.Inputs) == 0 || problems.Err() != nil || inputs.IsNull() || len(inputs.Fields) == 0 {
		return nil
	}
	for i, input := range inputs.Fields {
		if !c.options.KeepSecrets && holdsCredential(input.Key, input.Value) {
			c.warn("the input %q of the hook %q looks like a credential, and is %s", input.Key, hook, secret.Redacted)
			inputs.Fields[i].Value = &source.Node{Kind: source.String, Text: secret.Redacted}
		}
	}
	return inputs.JSON()
}
