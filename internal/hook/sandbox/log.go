package sandbox

import (
	"strings"
	"sync"

	"github.com/dop251/goja"

	"github.com/tagplane/tagplane/internal/hook/protocol"
)

// logger sends each line at once, so that a crash loses none.
type logger struct {
	mu    sync.Mutex
	send  func(protocol.LogLine) // nil once closed
	lines int
}

// close silences a script that is still running when its job is answered.
func (l *logger) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.send = nil
}

func (l *logger) write(level protocol.Level, message string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	// One line too many tells the parent that there were more.
	if l.lines++; l.send != nil && l.lines <= protocol.MaxLogLines+1 {
		l.send(protocol.LogLine{Level: level, Message: protocol.Clip(message)})
	}
}

// object returns System, or console.
func (l *logger) object(vm *goja.Runtime) *goja.Object {
	object := vm.NewObject()
	for name, level := range map[string]protocol.Level{"log": "log", "info": "log", "warn": "warn", "error": "error", "debug": "debug"} {
		must(object.Set(name, func(call goja.FunctionCall) goja.Value {
			words := make([]string, len(call.Arguments))
			for i, argument := range call.Arguments {
				words[i] = show(vm, argument)
			}
			l.write(level, strings.Join(words, " "))
			return goja.Undefined()
		}))
	}
	return object
}

// show gives an object as JSON where it would be "[object Object]".
func show(vm *goja.Runtime, value goja.Value) string {
	text := value.String()
	if object, ok := value.(*goja.Object); ok && strings.Contains(text, "[object Object]") {
		_ = vm.Try(func() { // a cycle leaves the text as it is
			if encoded, err := object.MarshalJSON(); err == nil {
				text = string(encoded)
			}
		})
	}
	return text
}
