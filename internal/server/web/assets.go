package web

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"github.com/tagplane/tagplane/internal/base/words"
	"github.com/tagplane/tagplane/internal/report/view"
	"github.com/tagplane/tagplane/internal/tagsync/compliance"
)

//go:embed html static
var files embed.FS

// pageTemplates parses each page when it is first shown.
var pageTemplates = sync.OnceValue(func() map[string]func() *template.Template {
	shared := template.Must(compliance.WithParts(view.Parts()).Funcs(template.FuncMap{
		"gigabytes": func(megabytes int64) string { return words.Number((megabytes + 512) / 1024) },
	}).ParseFS(files, "html/layout.html"))
	pages := map[string]func() *template.Template{}
	names, _ := fs.Glob(files, "html/*.html") // the pattern is sound
	for _, name := range names {
		pages[strings.TrimSuffix(path.Base(name), ".html")] = sync.OnceValue(func() *template.Template {
			return template.Must(template.Must(shared.Clone()).ParseFS(files, name))
		})
	}
	return pages
})

func pageTemplate(name string) *template.Template { return pageTemplates()[name]() }

var stylesheet = sync.OnceValue(view.Stylesheet)

// serveAsset has the browser check its copy each time, so that an upgrade shows at once.
func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := files.ReadFile("static/" + name)
	if name == "style.css" {
		content = stylesheet()
		err = nil
	}
	if err != nil {
		http.NotFound(w, r)
		return
	}
	// Not from the system's table, which on Windows may call a script plain text.
	kinds := map[string]string{".css": "text/css; charset=utf-8", ".js": "text/javascript; charset=utf-8", ".svg": "image/svg+xml"}
	digest := sha256.Sum256(content)
	header := w.Header()
	header.Set("Content-Type", kinds[path.Ext(name)])
	header.Set("Content-Security-Policy", policy)
	header.Set("Cache-Control", "no-cache")
	header.Set("ETag", `"`+hex.EncodeToString(digest[:8])+`"`)
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
