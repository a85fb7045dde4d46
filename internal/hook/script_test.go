package hook

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/engine"
	"github.com/tagplane/tagplane/inventory"
	"github.com/tagplane/tagplane/tag"
)

func script(text string) engine.Subscription {
	return engine.Subscription{Hook: inventory.Hook{
		Meta: inventory.Meta{Name: "mine"}, Topic: inventory.AllocationPre, Script: text, ScriptPos: diag.Pos{File: "mine.js", Line: 1},
	}}
}

var sample = Payload{
	Tags:             []tag.Tag{{Key: "tier", Value: "web"}, {Key: "app", Value: "a"}, {Key: "app", Value: "b"}},
	CustomProperties: map[string]string{"image": "debian", "flavor": "large"},
	ResourceNames:    []string{"front-0"},
	ProjectName:      "shop", DeploymentName: "till", ComponentID: "front",
}

func newRunner(tb testing.TB) *Runner {
	runner := &Runner{}
	tb.Cleanup(runner.Close)
	return runner
}

func editsText(edits []Edit) string {
	var words []string
	for _, edit := range edits {
		if edit.Delete {
			words = append(words, "-"+edit.Key)
		} else {
			words = append(words, edit.Key+"="+edit.Value)
		}
	}
	return strings.Join(words, " ")
}

func TestScriptsEditTags(t *testing.T) {
	runner := newRunner(t)
	for _, c := range []struct{ name, script, want string }{
		{"nothing", "", ""},
		{"the last of several values is shown", "tags = {seen: inputProperties.tags.app}", "seen=b"},
		{"putting back what was shown keeps every value", "var tags = inputProperties.get('tags'); tags.put('app', 'b')", ""},
		{"plain access", "var t = inputProperties.tags; t.size = 2; delete t.tier; t['a b'] = true", "-tier size=2 a b=true"},
		{"a new tags object", "inputProperties.put('tags', {app: 'b', x: 1})", "-tier x=1"},
		{"the global wins", "inputProperties.tags.put('k', 'inner'); const tags = {k: 'outer', tier: null}", "k=outer -tier"},
		{"deleting what is not there", "tags = {absent: null}", ""},
		{"a list of pairs", "tags = [{key: 'k', value: 'v'}]", "k=v"},
		{"get of a missing key", "tags = {k: String(new Properties().get('toString'))}", "k=null"},
		{
			"tags named like methods",
			"tags = new Properties(); tags.put('put', 1); tags.put('keys', 2); tags.put('__proto__', tags.keys.length)",
			"put=1 keys=2 __proto__=2",
		},
		{"instanceof and copies", "tags = new Properties({k: inputProperties instanceof Properties})", "k=true"},
		{"for each over an array with holes", "var s = ''; for each (var x in [1,,3]) s += x; tags = {s: s}", "s=13"},
		{"for each over Properties", "s = ''; for each (v in inputProperties.customProperties) s += v; tags = {s}", "s=largedebian"},
		{"for each over null", "for each (x in null) throw 1; for each (x in undefined) throw 2", ""},
		{"for each skips what was deleted", "o = {a: 1, b: 2}; s = ''; for each (x in o) { delete o.b; s += x }; tags = {s}", "s=1"},
		{"for each, nested", "s = ''; out: for each (a in [[1, 2], [3]]) for each (b in a) { s += b; continue out }; tags = {s}", "s=13"},
		{"padding", "tags = {k: 'ab'.repeat(2).padStart(6, '0').padEnd(7, '!')}", "k=00abab!"},
		{"for in", "s = ''; for (k in inputProperties.tags) s += k; tags = {s}", "s=tierapp"},
		{"a handler edits in place", "exports.handler = (c, i) => { i.tags.n = i.resourceNames[0] }", "n=front-0"},
		{"a handler spreads", "module.exports = {handler: (c, i) => ({tags: {...i.tags, c: i.componentId}})}", "c=front"},
		{"an async handler", "exports.handler = async (c, i) => ({tags: {d: await i.deploymentName}})", "d=till"},
		{"a handler with a callback", "exports.handler = (c, i, done) => { done(undefined, {tags: {k: 1}}) }", "k=1"},
		{"a callback without outputs", "exports.handler = (c, i, done) => { done(); return {tags: {k: 1}} }", "k=1"},
		{"Java's comparisons", "tags = {k: ['a'.equals('a'), 'a'.equals('A'), 'a'.equalsIgnoreCase('A')].join()}", "k=true,false,true"},
		{"an action of Build Tools", "/** @param {Properties} p */\n(function (p) { return {tags: {n: p.get('componentId')}} })", "n=front"},
		{"Orchestrator's context", "tags = {k: System.getContext().getParameter('__metadata_eventTopicId')}", "k=compute.allocation.pre"},
		{"a handler returns its inputs", "exports.handler = (c, i) => i", ""},
		{"one run leaves a mark", "Object.prototype.mark = 1; leak = 2", ""},
		{"the next does not see it", "tags = {k: typeof leak + typeof {}.mark}", "k=undefinedundefined"},
		{"no outside world", "tags = {k: [typeof process, typeof fetch, typeof setTimeout].join()}", "k=undefined,undefined,undefined"},
	} {
		outcome, err := runner.Run(t.Context(), script(c.script), sample)
		if got := editsText(outcome.Edits); err != nil || got != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestLogAndPayload(t *testing.T) {
	text := "System.log(JSON.stringify(inputProperties)); System.warn(inputProperties.tags); console.error('a', 1); System.debug(null); throw 'stop'"
	outcome, err := newRunner(t).Run(t.Context(), script(text), sample)
	want := []LogLine{
		{Level: "log", Message: `{"tags":{"tier":"web","app":"b"},"customProperties":{"flavor":"large","image":"debian"},` +
			`"resourceNames":["front-0"],"projectName":"shop","deploymentName":"till","componentId":"front",` +
			`"__metadata":{"eventTopicId":"compute.allocation.pre"}}`},
		{Level: "warn", Message: `{"tier":"web","app":"b"}`},
		{Level: "error", Message: "a 1"},
		{Level: "debug", Message: "null"},
	}
	if diff := cmp.Diff(want, outcome.Log); diff != "" || err == nil {
		t.Errorf("error %v, log (-want +got):\n%s", err, diff)
	}
}

func TestLogIsBounded(t *testing.T) {
	outcome, err := newRunner(t).Run(t.Context(), script("for (var i = 0; i < 300; i++) System.log('é'.repeat(3000))"), sample)
	if err != nil || len(outcome.Log) != 201 || len(outcome.Log[0].Message) != 4096+len("...") {
		t.Errorf("got %d lines, %v", len(outcome.Log), err)
	}
}

func TestFailuresNameTheirLine(t *testing.T) {
	runner := newRunner(t)
	for _, c := range []struct{ script, place, reason string }{
		{"for each (x in\n[1] // )\n) {\n nope();\n}", "mine.js:4", "ReferenceError: nope is not defined"},
		{"\r\n\r\nthrow {code: 7}", "mine.js:3", `{"code":7}`},
		{"\nvar = 1", "mine.js:2", "SyntaxError: "},
		{"let a;\nlet a;", "mine.js:2", "SyntaxError: "},
		{"\ntry { s = 'abcd'.repeat(1 << 28) } catch (e) {}\n", "mine.js:2", "it used more than 256 MiB"},
		{"\n'a'.padEnd(1e9)\nf()", "mine.js:2", "it used more than 256 MiB"},
		{"\n'a'.repeat(-1)", "mine.js:2", "RangeError"},
		{"\nJSON.parse('{')", "mine.js:2", "SyntaxError: "},
		{"\neval('\\n\\n\\nnope')", "mine.js:2", "ReferenceError"},
		{"\nrequire('fs')", "mine.js:2", "TypeError: a hook cannot require fs"},
		{"function f() {\n f() }\nf()", "mine.js:2", "it recursed too deeply"},
		{"exports.handler = function f() {\n f() }", "mine.js:2", "it recursed too deeply"},
		{"exports.handler = function () {\n throw new Error('no') }", "mine.js:2", "Error: no"},
		{"exports.handler = (c, i, done) =>\n done(new Error('no'))", "mine.js:2", "Error: no"},
		{"exports.handler = async function () {\n await 1;\n throw new Error('late') }", "mine.js:3", "Error: late"},
		{"tags = {get k() {\n throw 'getter' }}", "mine.js:2", "getter"},
		{"throw {toString() { throw 1 }}", "mine.js:1", "it threw a value that cannot be shown"},
		{"exports.handler = () => new Promise(() => {})", "mine.js", "the handler's promise never settles"},
		{"exports.handler = 1", "mine.js", "exports.handler is not a function"},
		{"tags = {'TagPlane.zone': 'x'}", "mine.js", `it cannot set the tag "TagPlane.zone"`},
		{"tags = {}; for (i = 0; i <= 1000; i++) tags[i] = i", "mine.js", "it changed 1001 tags"},
		{"tags = {owner: inputProperties.nope}", "mine.js", "tags.owner is undefined"},
		{"inputProperties.tags.put('tier')", "mine.js", "tags.tier is undefined"},
		{"tags = [{key: 'tier', vaule: 1}]", "mine.js", "tags is a list"},
		{"tags = {}; tags.self = tags", "mine.js", "tags.self.self"},
		{"hostSelectionIds = [['h']]", "mine.js", "it set hostSelectionIds, which Aria would act on"},
		{"exports.handler = () => ({addresses: [['10.0.0.1']]})", "mine.js", "it set addresses"},
		{"resourceNames = ['a', 'b']", "mine.js", "resourceNames must have one name for each machine"},
		{"resourceNames = [inputProperties.get('nope')]", "mine.js", "resourceNames[0] must be a name"},
		{"exports.main = () => ({})", "mine.js", "exports.handler is not a function"},
		{"\nSystem.getModule('com.example').run()", "mine.js:2", "TypeError: the module com.example is in Orchestrator"},
		{"tags = {'': 'x'}", "mine.js", "it left a tag with no key"},
		{"tags = {k: {}}", "mine.js", `the value of "k" in tags must be text`},
		{"tags = 'k=v'", "mine.js", "tags must be a map"},
		{"tags = new Map([['k', 'v']])", "mine.js", "tags must be text, a list, an object or Properties"},
		{"tags = ['k']", "mine.js", "tags is a list"},
		{"tags = {k: 'x'.repeat(2 << 20)}", "mine.js", "it left more than 1 MiB of outputs"},
	} {
		outcome, err := runner.Run(t.Context(), script(c.script), sample)
		want := c.place + `: the hook "mine" failed: ` + c.reason
		if err == nil || !strings.HasPrefix(err.Error(), want) || outcome.Edits != nil {
			t.Errorf("%q: got %v, want %s", c.script, err, want)
		}
	}
}

func TestInlineScriptsUseTheInventorysLines(t *testing.T) {
	inline := script("\n\nnope")
	inline.ScriptPos = diag.Pos{File: "inventory.yaml", Line: 40}
	if _, err := newRunner(t).Run(t.Context(), inline, sample); err == nil || !strings.HasPrefix(err.Error(), "inventory.yaml:42: ") {
		t.Errorf("got %v", err)
	}
}

// Unless it is told not to, goja reads the source map that a comment names.
func TestSourceMapsAreNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "broken.map")
	if err := os.WriteFile(path, []byte("not a map"), 0o600); err != nil {
		t.Fatal(err)
	}
	comment := "//# sourceMappingURL=file://" + filepath.ToSlash(path)
	if _, err := newRunner(t).Run(t.Context(), script("eval('1\\n"+comment+"')\n"+comment), sample); err != nil {
		t.Error(err)
	}
}
