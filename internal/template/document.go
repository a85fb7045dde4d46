package template

import (
	"strings"

	"github.com/tagplane/tagplane/diag"
	"github.com/tagplane/tagplane/internal/source"
)

// document is file.Document for a file that may hold passwords. YAML takes a
// value that starts with ! or * for a type or an alias, and the problem would
// repeat it. Only a constraint is known to be safe to repeat.
func document(file source.File, what string) (*source.Node, diag.List) {
	root, problems := file.Document(what)
	var lines []string
	for i, problem := range problems {
		if strings.Contains(problem.Message, "unknown anchor") {
			problems[i].Message = "YAML reads a value that starts with * as an alias, and there is no such anchor; if it is text, put it in quotes"
		}
		if !strings.HasPrefix(problem.Message, "YAML reads") {
			continue
		}
		if lines == nil {
			lines = strings.Split(string(file.Text), "\n")
		}
		if problem.Line < 1 || problem.Line > len(lines) || !followsTagKey(lines[problem.Line-1], problem.Column) {
			problems[i].Message = "YAML reads a value that starts with ! as a type, and other tools drop it; put it in quotes"
			problems[i].Excerpt, problems[i].Caret = "", 0
		}
	}
	return root, problems
}

func followsTagKey(line string, column int) bool {
	const farthest = 1000
	if column < 1 || column > farthest {
		return false
	}
	start := []rune(line[:min(len(line), 4*farthest)])
	return strings.HasSuffix(strings.TrimSpace(string(start[:min(column-1, len(start))])), "tag:")
}

// ValuesFromFile reads a YAML or JSON map from names to values, and also returns
// its warnings. An empty file gives no values.
func ValuesFromFile(file source.File) (Values, diag.List, error) {
	if documents, problems := file.Documents(); len(documents) == 0 && len(problems) == 0 {
		return Values{}, nil, nil
	}
	root, problems := document(file, "a map of inputs")
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	values, err := ValuesFromNode(root)
	return values, problems, err
}
