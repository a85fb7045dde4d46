package web

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/tagplane/tagplane/internal/server/auth"
)

// visit is one request.
type visit struct {
	*site
	ctx context.Context
	w   http.ResponseWriter
	r   *http.Request
	// path is that of the page that is drawn, escaped, for its links to itself.
	path string
	// form is a GET's query, or a POST's body.
	form url.Values
	who  auth.Principal
	// progress is that of the slow work that the page last waited for in vain.
	progress progress
}

// page is what the layout draws.
type page struct {
	// Name is that of its file in html/, which draws Body.
	Name, Title string
	Body        any
	Alert       *alert
	// Address is the one to share, where the request's own is not.
	Address string
	// Refresh is the seconds after which the page looks again, while there is progress.
	Refresh int

	User     string
	Demo     bool
	Sections []link
}

type link struct {
	Text, Address string
	Current       bool
}

func (v *visit) show(p page) error {
	p.User = v.who.Name
	p.Demo = v.Demo
	p.Sections = v.sections()
	var html bytes.Buffer
	if err := pageTemplate(p.Name).ExecuteTemplate(&html, "layout", p); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	if p.Alert != nil {
		v.w.WriteHeader(cmp.Or(p.Alert.status, http.StatusOK))
	}
	_, _ = html.WriteTo(v.w) // the browser has gone
	return nil
}

func (v *visit) redirect(address string) error {
	http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	return nil
}

func (v *visit) sections() (links []link) {
	for _, section := range []struct {
		text, address, also string
		shown               bool
	}{
		{"Simulator", "/simulator", "/simulator", true},
		{"Estate", "/estate", "/estate", true},
		{"Tags", "/tags", "/tag", true},
		{"Lint", "/lint", "/lint", true},
		{"Expectations", "/expectations", "/expectations", true},
		{"Capacity", "/capacity", "/capacity", true},
		{"Compliance", "/compliance", "/compliance", true},
		{"Deployments", "/deployments", "/deployments", true},
		{"Tag plans", "/plans", "/runs", v.who.IsAdmin()},
		{"Nodes", "/nodes", "/node", v.who.IsAdmin()},
		{"Audit log", "/audit", "/audit", true},
	} {
		if path := v.r.URL.Path; section.shown {
			links = append(links, link{section.text, section.address, strings.HasPrefix(path, section.address) || strings.HasPrefix(path, section.also)})
		}
	}
	return links
}

// address returns a path with a query made of pairs, leaving out the empty values.
func address(path string, pairs ...string) string { return addressWith(path, url.Values{}, pairs...) }

// here returns the visit's own address with some fields changed.
func (v *visit) here(pairs ...string) string {
	query := url.Values{}
	for name, values := range v.r.URL.Query() {
		if values[0] != "" {
			query.Set(name, values[0])
		}
	}
	return addressWith(v.path, query, pairs...)
}

func addressWith(path string, query url.Values, pairs ...string) string {
	for i := 0; i < len(pairs); i += 2 {
		if query.Del(pairs[i]); pairs[i+1] != "" {
			query.Set(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(path+"?"+query.Encode(), "?")
}
