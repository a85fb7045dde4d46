package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/tagplane/tagplane/diag"
)

// world is a scope with a few inputs and one resource, db.
type world struct{}

var testNames = Names{
	Inputs:    map[string]bool{"n": true, "ns-name": true, "word": true, "key": true, "later": true, "os": true},
	Resources: map[string]bool{"db": true, "app-net": true},
}

func (world) Root(name string) (Value, error) { return Value{}, errors.New("not whole: " + name) }
func (world) Now() time.Time                  { return time.Date(2030, 1, 2, 4, 4, 5, 6000, time.FixedZone("", 3600)) }
func (world) UUID(diag.Pos) string            { return "an-id" }

func (world) Member(root, name string) (Value, error) {
	if root == RootResource {
		return Unknown(Why{Name: name}).Linked(&Link{Resource: name}), nil
	}
	if root != RootInput {
		return Text(root + "/" + name), nil
	}
	return map[string]Value{
		"n": Number(3), "ns-name": Text("dashed"), "word": Text("Prod"),
		"key":   Text("hunter2").With(Marks{Secret: true}),
		"later": Unknown(Why{Cause: NoInput, Name: "later"}),
		"os":    Map([]string{"boot-size", "size"}, []Value{Number(40), Number(9)}),
	}[name].With(FromInput(name)), nil
}

func evaluate(text string) (Value, error) {
	program, err := Compile(text, Origin{Pos: diag.Pos{File: "f", Line: 1, Column: 1}, Raw: text}, testNames)
	if err != nil {
		return Value{}, err
	}
	return new(Evaluator).Eval(program, world{})
}

// examples has each expression with its value as JSON.
const examples = `
2 + 3 * 4 - 6 / 4 ==> 12.5
10 - 4 - 3 ==> 3
-2 * -(1 + 1) ==> 4
-7 % 3 ==> -1
0 * -1 ==> 0
1e3 + 0.5 ==> 1000.5
1000000 * 1000000 ==> 1000000000000
[9007199254740993, -9007199254740993, 'id-' + 9007199254740993, to_number(' 9007199254740993'), 1e21 * 1] ==> [9007199254740993,-9007199254740993,"id-9007199254740993",9007199254740993,1e+21]
[9007199254740991 + 2, 9007199254740993 - 9007199254740992, 3037000499 * 3037000499, 18014398509481986 / 2, -9007199254740993 % 10] ==> [9007199254740993,1,9223372030926249001,9007199254740993,-3]
[9007199254740993 == 9007199254740992, '9007199254740993' > 9007199254740992, 1e16 == 10000000000000000] ==> [false,true,true]
[abs(-9007199254740993), floor('9007199254740993'), sum([9007199254740992, 1]), avg([9007199254740993]), max([9007199254740992, 9007199254740993]), min([9007199254740993, 9007199254740992])] ==> [9007199254740993,9007199254740993,9007199254740993,9007199254740993,9007199254740993,9007199254740992]
format('%d %<x %<.1f', 9007199254740993) ==> "9007199254740993 20000000000001 9007199254740993.0"
json_path([{n: 9007199254740992}, {n: 9007199254740993}], '$[?(@.n == 9007199254740993)].n') ==> [9007199254740993]
1 < 2 == 2 <= 2 ==> true
['a' < 'b', 2 > 2, 2 >= 2, 3 <= 2] ==> [true,false,true,false]
true || false && false ==> true
!true == false ==> true
false ? 1 : true ? 2 : 3 ==> 2
[false && 1 / 0, true || 1 / 0, null ? 1 / 0 : 'no', 'True' && true] ==> [false,true,"no",true]
[1 == '1', null == false, [1, [2]] == [1, [2]], {a: 1, b: 2} == {b: 2, a: 1}, {a: 1} == {a: 1, b: 2}] ==> [false,false,true,true,false]
'a' + 1 + true + null + [1] + {k: 'v'} ==> "a1true[1]{\"k\":\"v\"}"
1 + 2 + 'x' ==> "3x"
'it\'s \"\d\" \\ \n\u00e9' ==> "it's \"\\d\" \\ \né"
{'a' + 'b': 1, c: 2, c: 3,} ==> {"ab":1,"c":3}
[[1, 2][2], [1, 2][-1], {a: 1}.b.c, null[0], {'1': 'x'}[1]] ==> [null,null,null,null,"x"]
[{p: 1}, {p: 2}].p ==> [1,2]
[['a', 'b']['1'], ['a', 'b'].0, ['a']['7'], [{'80': 'x'}]['80']] ==> ["b","a",null,["x"]]
[length([1] + db), length(db + [])] ==> [2,1]
'\ud83d\ude00 \u00e9\u00e9 \u12' ==> "😀 éé \\u12"
[to_k8s_name(' My_App (é) 2 '), to_k8s_name('web shop', 4)] ==> ["my-app-2","web"]
[{p: [1]}, {p: [2]}][*].p[1] ==> [2]
[{a: 1}.*, {a: 1}[*], null[*]] ==> [{"a":1},[{"a":1}],[]]
[input.ns-name, input.n-1, input.n-input.n, input['word']] ==> ["dashed",2,0,"Prod"]
[input.os.boot-size, input.os.size-1, input.os.size-input.n, input.os.size-abs(1)] ==> [40,8,6,8]
[secret.my-key, propgroup.site-1] ==> ["secret/my-key","propgroup/site-1"]
[abs(-2), ceil(-1.5), floor(-1.5), avg([1, 2]), max([-3, -1]), min([2, 1]), sum([])] ==> [2,-1,-2,1.5,-1,1,0]
[to_lower('ÀB'), to_upper(1), trim(' a b '), starts_with('ab', 'a'), ends_with('ab', 'a')] ==> ["àb","1","a b",true,false]
[contains([[1]], [1]), contains([1], '1'), contains('a1', 1), contains(null, 1)] ==> [true,false,true,false]
['4' * 1024, '9' / '2', '3' - 1, -'2', '10' > 9, '10' > '9', '1' + 1] ==> [4096,4.5,2,-2,true,false,"11"]
[ceil('1.5'), range('0', '2'), substring('abc', '1', '2'), sum(['1', 2])] ==> [2,[0,1],"b",3]
[to_upper(split('ada', '@')[1]), split(null, '.')[0], substring(null, 0, 2), starts_with(null, 'a')] ==> ["","","",false]
[length('日本'), length({a: 1}), length([null]), length(null)] ==> [2,1,1,0]
[reverse([1, 2]), keys({z: 1, a: 2}), values({z: 1, a: 2})] ==> [[2,1],["z","a"],[1,2]]
[split('a.b.', '.'), join([1, null, 'x'], '-'), replace('a.a', '.', '$1')] ==> [["a","b",""],"1--x","a$1a"]
[substring('héllo', 1, 3), substring('ab', -5, 9), substring('ab', 2, 1), substring('abc', 1)] ==> ["él","ab","","bc"]
[slice([1, 2, 3], 1, 9), slice([1], 3, 0), range(-1, 2), range(2, 1)] ==> [[2,3],[],[-1,0,1],[]]
[matches('a-$', '\\p{Alpha}[\\p{Digit}-]\\p{Punct}'), matches('é', '\\p{Lower}'), matches('1 b', '(?=\\P{Alpha})[]\\p{Alnum}]\\h\\p{XDigit}'), matches('\\h[a', '\\\\h\\Q[\\E\\p{Lower}')] ==> [true,false,true,true]
[matches('ab', 'a'), matches('ab', 'a|ab'), matches('a1', '(?=.*\d)\w+'), matches('ab', '(?=.*\d)\w+')] ==> [false,true,true,false]
format('%2$s %1$s %<s %%%n', 'a', 'b') ==> "b a a %\n"
format('[%5s|%-5s|%.2s|%S|%s]', 'é', 'b', 'xyz', 'q', null) ==> "[    é|b    |xy|Q|null]"
format('%+d %05d %,d %(d %x %#06X %o %x', 1, -42, 1234567, -3, 255, 255, 8, -1) ==> "+1 -0042 1,234,567 (3) ff 0X00FF 10 ffffffff"
format('%f %.0f %.2f %,.1f %.2e', 1, 2.5, 1.005, 1234.56, 1500) ==> "1.000000 3 1.01 1,234.6 1.50e+03"
format('%b %b %b', null, false, 'x') ==> "false false true"
filter_by({a: 1, b: 2}, (k, v) => v > 1) ==> [{"b":2}]
map_by([1, 2], x => map_by([10, 20], (y) => x + y)) ==> [[11,21],[12,22]]
map_by([1, 2], x => map_by(range(0, 50), x => x)[x]) ==> [1,2]
map_by(['a'], k => {k: 1, other: k}) ==> [{"a":1,"other":"a"}]
[map_to_object([1], 'k'), merge({a: {x: 1}, b: 1}, {a: {y: 2}}), not_null([null, false]), not_null([])] ==> [[{"k":1}],{"a":{"y":2},"b":1},false,null]
[to_string(2.50), to_string([1]), to_number(' 1e2 '), to_json({a: '<'})] ==> ["2.5","[1]",100,"{\"a\":\"<\"}"]
[from_json('7'), from_json('null'), from_json('"a"'), keys(from_json('{"z":1,"a":2}'))] ==> [7,null,"a",["z","a"]]
map_by(['$', '$.a[-1].n', '$.x', "$['b-c']", 'b-c'], p => json_path({a: [{n: 1}], 'b-c': 2}, p)) ==> [{"a":[{"n":1}],"b-c":2},1,null,2,2]
map_by(['$[*].n', '$..n', '$[1:].n', '$[0,2].n', '$[9:]'], p => json_path([{n: 1}, {n: 2}, {n: 3}], p)) ==> [[1,2,3],[1,2,3],[2,3],[1,3],[]]
json_path([{n: 1, t: '@'}, {n: 2, t: '@'}, {n: 3}], "$[?(@.n > 1 && @.t == '@' || !@.t)].n") ==> [2,3]
[base64_encode('é'), base64_decode('w6k'), url_encode('a b/é')] ==> ["w6k=","é","a+b%2F%C3%A9"]
map_by(['md5', 'SHA-1', 'sha256', 'sha384', 'sha512'], k => substring(digest('abc', k), 0, 8)) ==> ["90015098","a9993e36","ba7816bf","cb00753f","ddaf35a1"]
[now(), uuid()] ==> ["2030-01-02T03:04:05.000006Z","an-id"]
[length([input.later, input.key]), [input.later, 1][1], db == null, length(app-net[*])] ==> [2,1,false,1]
{user: 'a', adminPassword: 'b', usePassword: true} ==> {"user":"a","adminPassword":"(secret)","usePassword":true}
`

func TestValues(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(examples)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), " ==> ")
		v, err := evaluate(text)
		if got, _ := v.MarshalJSON(); err != nil || string(got) != want {
			t.Errorf("%s = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, name := range FunctionNames() {
		if !strings.Contains(examples, name+"(") {
			t.Errorf("no example calls %s", name)
		}
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		`1 +`:                           `f:1:3: expected a value, but found the end`,
		`1 2`:                           `f:1:3: expected an operator`,
		`[1 2]`:                         `f:1:4: expected "," or "]"`,
		`input.n = 3`:                   `f:1:9: a single = is not an operator; write ==`,
		`'é' + 'x`:                      `f:1:7: this text has no closing '`,
		`“a”`:                           `typographic quote`,
		`1 + ${input.n}`:                `${ cannot be inside an expression`,
		`inptu.n`:                       `did you mean "input"?`,
		`word`:                          `did you mean "input.word"?`,
		`true ? 1 : to_lowr('A')`:       `f:1:12: there is no function "to_lowr"; did you mean "to_lower"?`,
		`input.word.trim()`:             `values have no methods`,
		`split('a')`:                    `split is called as split(text, separator)`,
		`map_by([1], 2)`:                `map_by is called as`,
		`length(x => x)`:                `length is called as`,
		`map_by({a: 1}, x => x)`:        `over a map, write (key, value)`,
		`1 + 4 / (2 - 2)`:               `f:1:7: division by zero`,
		`1 % 0`:                         `division by zero`,
		`range(9007199254740993, 0)`:    `a whole number`,
		`1e308 * 10`:                    `too large`,
		`'x' * 2`:                       `* does not work on "x" and 2`,
		`1 ? 2 : 3`:                     `a condition is true or false, not 1`,
		`[1][0.5]`:                      `an index is a whole number`,
		`substring('a', input.word, 1)`: `f:1:16: substring needs a whole number here, not "Prod"`,
		`max([])`:                       `the list is empty`,
		`to_number('NaN')`:              `the text of a number`,
		`from_json('{')`:                `needs JSON`,
		`matches('a', 'a)(')`:           `a regular expression`,
		`format('%d', 1.5)`:             `a whole number`,
		`format('%s %s', 1)`:            `asks for value 2`,
		`format('100%')`:                `write %% for a percent sign`,
		`json_path(1, '$[')`:            `a JSON path`,
		`json_path(1, '$. #')`:          `a JSON path`,
		`digest('a', 'crc')`:            `md5, sha1`,
		`base64_decode('*')`:            `text in base64`,
	} {
		if _, err := evaluate(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func TestEvaluationIsBounded(t *testing.T) {
	const long = `join(range(0, 99999), '..........')`
	for _, text := range []string{
		`range(0, 1000000000)`,
		`map_by(range(0, 99999), a => map_by(range(0, 99999), b => 0))`,
		`map_by(range(0, 99999), a => length(` + long + ` + a))`,
		`replace(` + long + `, '.', ` + long + `)`,
		`join(range(0, 99999), ` + long + `)`,
		`split(` + long + `, '')`,
		`format(join(range(0, 99999), '%9999n'))`,
		`matches(` + long + `, '(.{0,999})*!')`,
		`map_by([from_json('{"' + join(range(0, 999), '":1,"') + '":1}')], m => merge(` + strings.Repeat(`m, `, 999) + `m))`,
		`json_path(range(0, 99999), '$[?(` + strings.Repeat(`@ < 0 || `, 50) + `@ < 0)]')`,
		`json_path(map_by(range(0, 9999), a => [[[[[[a]]]]]]), '$` + strings.Repeat(`[0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0]`, 7) + `')`,
		strings.Repeat("(", 200) + "1" + strings.Repeat(")", 200),
		strings.Repeat("-", 20_000) + "1",
		"1" + strings.Repeat("+1", 20_000),
	} {
		program, err := Compile(text, Origin{}, testNames)
		if err == nil {
			// Most of the budget is gone already, to keep the test quick.
			_, err = (&Evaluator{spent: maxWork * 9 / 10}).Eval(program, world{})
		}
		if err == nil || !strings.Contains(err.Error(), "limit") {
			t.Errorf("%.80s: got %v, want a limit", text, err)
		}
	}
}

// uses has an expression for each way that a text can get into a result.
var uses = []string{
	`X`, `X + 'a'`, `1 + X`, `X == 'a'`, `X != null`, `X < 'a'`, `!(X == 'a')`, `-length(X)`, `[X][0]`, `{a: X}.a`, `{X + '': 1}`,
	`X == 'a' ? 1 : 2`, `X == 'a' && true`, `X != 'a' || true`, `true && X == 'a'`, `(X == 'a' ? [1] : [2])[0]`,
	`[1, 2, 3][length(X) % 2]`, `{a: 1}[X]`, `(X == 'a' ? {a: 1} : {b: 1}).a`, `[{a: X}][*].a`, `[X] + [1]`,
	`to_lower(X)`, `trim(X)`, `starts_with('a', X)`, `contains(['a'], X)`, `contains([X], 'a')`, `split(X, 'u')[0]`,
	`length(split(X, 'u'))`, `join([X], '')`, `replace('a', 'b', X)`, `substring(X, 0, 1)`, `matches(X, 'a')`, `format('%s', X)`,
	`reverse([X])[0]`, `values({a: X})[0]`, `keys({X + '': 1})[0]`, `slice([1, 2], 0, length(X))[0]`, `range(0, length(X))[0]`,
	`sum([length(X)])`, `length(filter_by([1], n => X == 'a'))`, `filter_by([X], n => true)[0]`, `map_by([1], n => X)[0]`,
	`map_to_object([1], X)[0]`, `merge({a: 1}, {a: X}).a`, `merge({a: 1}, X == 'a' ? {a: 2} : {}).a`, `not_null([X == 'a' ? 1 : null, 2])`,
	`to_string([X])`, `to_json({a: X})`, `from_json(to_json([X]))[0]`, `json_path({a: X}, '$.a')`, `base64_decode(base64_encode(X))`,
	`url_encode(X)`, `digest(X, 'md5')`,
}

func TestMarksPassThroughEverything(t *testing.T) {
	for _, use := range uses {
		secret, err := evaluate(strings.ReplaceAll(use, "X", "input.key"))
		shown := fmt.Sprintf("%v %+v %#v %s", secret, secret, secret, secret.Node().JSON())
		if err != nil || !secret.Marks().Secret || !slices.Equal(secret.Marks().Inputs(), []string{"key"}) || strings.Contains(shown, "hunter") {
			t.Errorf("%s on a secret: %s, %+v, %v", use, shown, secret.Marks(), err)
		}
		unknown, err := evaluate(strings.ReplaceAll(use, "X", "input.later"))
		if why := unknown.Why(); err != nil || why == nil || why.Name != "later" || !slices.Equal(unknown.Marks().Inputs(), []string{"later"}) {
			t.Errorf("%s on an unknown: %v, %v", use, unknown, err)
		}
	}
}

func TestMarksStayWithTheirEntry(t *testing.T) {
	for text, want := range map[string][]string{
		`[input.key, input.word][1]`:           {"word"},
		`input.n > 1 ? input.word : input.key`: {"n", "word"},
		`merge({a: input.key}, {a: 1}).a`:      nil,
	} {
		if v, err := evaluate(text); err != nil || v.Marks().Secret || !slices.Equal(v.Marks().Inputs(), want) {
			t.Errorf("%s: %+v, %v; want only %v", text, v.Marks().Inputs(), err, want)
		}
	}
}

func TestErrorsHideSecrets(t *testing.T) {
	for _, text := range []string{
		`input.key * 2`, `input.key ? 1 : 2`, `to_number(input.key)`, `from_json(input.key)`, `sum([input.key])`,
		`sum(split(input.key, ','))`, `matches('a', input.key + '(')`, `digest('a', input.key)`, `resource[input.key]`,
		`map_by(split(input.key, ','), k => -k)`, `format('%d', input.key)`, `json_path(1, input.key + '[')`,
	} {
		if _, err := evaluate(text); err == nil || strings.Contains(err.Error(), "hunter") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestLinksSurviveChoosingButNotComputing(t *testing.T) {
	for text, linked := range map[string]bool{
		`db`: true, `db[0]`: true, `true ? db : null`: true, `not_null([null, db])`: true, `slice(db, 0, 1)[0]`: true,
		`map_to_object(db[*], 'source')[0].source`: true, `([1] + [db])[1]`: true,
		`db + ''`: false, `to_string(db)`: false, `db ? 1 : 2`: false,
	} {
		if v, err := evaluate(text); err != nil || (v.Link() != nil) != linked {
			t.Errorf("%s: link %v, %v", text, v.Link(), err)
		}
	}
}

func TestText(t *testing.T) {
	for _, c := range []struct {
		text, want string
		unparsed   int
	}{
		{`${input.n}`, `3`, 0},
		{` ${input.n}`, `" 3"`, 0},
		{`${'a'}${null}${[1]}${{'}': 1}}`, `"a[1]{\"}\":1}"`, 0},
		{`$${input.n} \${input.n} ${'${'}`, `"${input.n} ${input.n} ${"`, 0},
		{`${HOME} ${A:-${input.n}} ${#a[@]} ${`, `"${HOME} ${A:-3} ${#a[@]} ${"`, 4},
		{`echo ${1} ${count} ${db} ${1 + 1} ${encodeURI(x)}`, `"echo ${1} ${count} ${db} 2 ${encodeURI(x)}"`, 4},
		{`a ${input.later} ${db}b ${resource.db}`, `"(unknown: needs the input later)"`, 1},
		{`a ${input.key}`, `"(secret)"`, 0},
	} {
		program := CompileText(c.text, Origin{}, testNames)
		v, err := new(Evaluator).Eval(program, world{})
		if got, _ := v.MarshalJSON(); err != nil || string(got) != c.want {
			t.Errorf("%s = %s, %v; want %s", c.text, got, err, c.want)
		}
		if len(program.Unparsed()) != c.unparsed || (v.Marks().Unparsed() != nil) != (c.unparsed > 0) {
			t.Errorf("%s: unparsed: %v", c.text, program.Unparsed())
		}
	}
}

func TestProblemsOfBranchesNotTaken(t *testing.T) {
	got := CompileText(`${input.n > 9 ? 1 / 0 : 2} ${input.n > 9 ? trm(input.n) : 2} ${true ? 1 : 2}`, Origin{}, testNames).Problems()
	if len(got) != 2 || got[0].Message != "division by zero" || !strings.Contains(got[1].Message, `"trim"`) {
		t.Errorf("got %v", got)
	}
}

func TestExcerptOfALongLine(t *testing.T) {
	_, err := evaluate(strings.Repeat("1 + ", 50) + "1 / 0" + strings.Repeat(" + 1", 50))
	problem := diag.From(err)[0]
	if len(problem.Excerpt) > 72 || problem.Excerpt[problem.Caret-1] != '/' || problem.Column != 203 {
		t.Errorf("got %#v", problem)
	}
}

func FuzzText(f *testing.F) {
	for line := range strings.Lines(examples) {
		text, _, _ := strings.Cut(line, " ==> ")
		f.Add("a ${" + text + "}")
	}
	f.Fuzz(func(t *testing.T, text string) {
		program := CompileText(text, Origin{Raw: text}, testNames)
		_ = program.Problems()
		for _, ref := range program.References() {
			ref.Pos()
			ref.Comparands()
		}
		v, err := (&Evaluator{spent: maxWork - 100_000}).Eval(program, world{})
		if shown := fmt.Sprint(v, err); strings.Contains(shown, "hunter2") && !strings.Contains(text, "hunter") {
			t.Errorf("the secret is in %s", shown)
		}
		if shown := v.Node().JSON(); err == nil && utf8.ValidString(text) && !json.Valid(shown) {
			t.Errorf("the value is shown as %s", shown)
		}
		if constant, ok := program.Constant(); ok && !strings.Contains(text, "$${") && !strings.Contains(text, `\${`) && constant.Reveal() != text {
			t.Errorf("text without an expression became %q", constant.Reveal())
		}
	})
}

// FuzzLittleLanguages reaches the parsers that read a function's argument.
func FuzzLittleLanguages(f *testing.F) {
	for _, seed := range []string{`$.a[?(@.b > 1 && !(@.c == 'x'))].b`, `$..b`, `a[0,-1]['b']`, `$.a[1:].*`, `%2$,08.2f %<s %-5S %#x %n`, `(?=a)\w+`} {
		f.Add(seed)
	}
	document, _ := FromJSON(`{"a": [{"b": 1}, {"b": 2, "c": "x"}, [3]], "d-e": null}`)
	f.Fuzz(func(t *testing.T, text string) {
		for name, args := range map[string][]Value{
			"json_path": {document, Text(text)}, "matches": {Text("aab"), Text(text)}, "format": {Text(text), Number(255), Number(-1234.5)},
		} {
			n := &node{op: opCall, name: name, function: functions()[name]}
			for _, arg := range args {
				n.args = append(n.args, &node{value: arg})
			}
			r := run{Evaluator: &Evaluator{spent: maxWork - 100_000}}
			switch v, err := r.eval(n); {
			case err != nil:
			case name == "format" && !strings.Contains(text, "%") && v.Reveal() != text:
				t.Errorf("format changed %q to %q", text, v)
			case name == "json_path" && v.Kind() == KindNumber && !slices.Contains([]string{"1", "2", "3"}, v.Reveal()):
				t.Errorf("%q found %s, which is not in the document", text, v)
			}
		}
	})
}
