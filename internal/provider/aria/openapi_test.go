package aria_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi2"
	"github.com/getkin/kin-openapi/openapi2conv"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"

	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
	"github.com/tagplane/tagplane/internal/testkit"
)

// undescribed are the routes that the vendor's files of a release leave out.
var undescribed = map[string][]string{
	"8": {"/csp/", "/cmx/", "/event-broker/", "/abx/", "/iaas/api/storage-profiles/s-gold/storage-profile-associations"},
	"9": {"/tm/", "/cmx/", "/event-broker/api/subscriptions"},
}

// undeclared are the parameters that the vendor's guides give for every route of a service.
var undeclared = []string{"apiVersion", "$top", "$skip"}

func TestRequestsAndRepliesFitTheVendorsOpenAPI(t *testing.T) {
	for release, skipped := range undescribed {
		t.Run(release, func(t *testing.T) {
			api, checked := loadAPI(t, release), 0
			observe := func(r *http.Request, status int, reply []byte) {
				if slices.ContainsFunc(skipped, func(prefix string) bool { return strings.HasPrefix(r.URL.Path, prefix) }) {
					return
				}
				checked++
				if err := api.check(r, status, reply); err != nil {
					t.Errorf("%s: %.600s", r.URL, err)
				}
			}
			for _, site := range []ariatest.Site{ariatest.Sample(), ariatest.Shop(ariatest.VCenter{}), ariatest.Large(5, 2, 40)} {
				config := configFor(t, ariatest.Serve(t, site, ariatest.Habits{VCF9: release == "9", Observe: observe}))
				if release == "9" {
					config.Org = ariatest.Org
				}
				if err := readAll(t, config); err != nil && !errors.Is(err, aria.ErrNoFailure) {
					t.Error(err)
				}
			}
			t.Logf("%d requests and replies", checked)
			for target, reply := range map[string]string{
				"/iaas/api/zones":                           `{"content": [{"id": 1}]}`,
				"/iaas/api/zone":                            `{}`,
				"/iaas/api/zones?size=1":                    `{}`,
				"/deployment/api/deployments?expand=a,else": `{}`,
			} {
				r, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, target, nil)
				if api.check(r, http.StatusOK, []byte(reply)) == nil {
					t.Errorf("the validator lets %s and %s pass", target, reply)
				}
			}
		})
	}
}

type vendorAPI []*openapi3.T

func loadAPI(t *testing.T, release string) (api vendorAPI) {
	paths, _ := filepath.Glob(filepath.Join(testkit.PublicData(t, "aria"), release+"-*.json"))
	for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "resource-types.json") }) {
		data, err := os.ReadFile(path)
		providertest.Must(t, err)
		var tree any
		providertest.Must(t, json.Unmarshal(data, &tree))
		data = []byte(toJSON(corrected(tree)))
		var document *openapi3.T
		if release == "8" {
			var swagger openapi2.T
			providertest.Must(t, json.Unmarshal(data, &swagger))
			document, err = openapi2conv.ToV3(&swagger)
		} else {
			document, err = openapi3.NewLoader().LoadFromData(data)
		}
		providertest.Must(t, err)
		api = append(api, document)
	}
	return api
}

// corrected mends what generating the files from Java got wrong: a value of any
// type is called an object, a list repeats the choices of its items, the keys
// of settings are listed only in part, and pages that differ only in optional
// fields must match exactly one of them.
func corrected(tree any) any {
	switch node := tree.(type) {
	case []any:
		for _, item := range node {
			corrected(item)
		}
	case map[string]any:
		if node["type"] == "object" && len(node) == 1 {
			delete(node, "type")
		}
		if node["type"] == "array" || strings.Contains(toJSON(node["enum"]), "SESSION_TIMEOUT") {
			delete(node, "enum")
		}
		if choices, ok := node["oneOf"].([]any); ok {
			node["anyOf"] = choices
			delete(node, "oneOf")
		}
		for _, value := range node {
			corrected(value)
		}
	}
	return tree
}

// route matches a path by its segments, as some of the vendor's paths are too alike for a router.
func (api vendorAPI) route(r *http.Request) (*routers.Route, map[string]string) {
	segments := strings.Split(r.URL.Path, "/")
	for _, document := range api {
		for _, path := range document.Paths.InMatchingOrder() {
			parameters := map[string]string{}
			matches := slices.EqualFunc(strings.Split(path, "/"), segments, func(pattern, segment string) bool {
				name, isParameter := strings.CutPrefix(strings.TrimSuffix(pattern, "}"), "{")
				parameters[name] = segment
				return isParameter || pattern == segment
			})
			if item := document.Paths.Value(path); matches && item.GetOperation(r.Method) != nil {
				return &routers.Route{Spec: document, Path: path, PathItem: item, Method: r.Method, Operation: item.GetOperation(r.Method)}, parameters
			}
		}
	}
	return nil, nil
}

func (api vendorAPI) check(r *http.Request, status int, reply []byte) error {
	route, parameters := api.route(r)
	if route == nil {
		return errors.New("there is no such route")
	}
	for name := range r.URL.Query() {
		if route.Operation.Parameters.GetByInAndName("query", name) == nil && !slices.Contains(undeclared, name) {
			return errors.New("the route has no parameter " + name)
		}
	}
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc, SkipSettingDefaults: true}
	request := &openapi3filter.RequestValidationInput{Request: r, PathParams: parameters, Route: route, Options: options}
	if err := openapi3filter.ValidateRequest(r.Context(), request); err != nil || status != http.StatusOK {
		return err
	}
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: request, Status: status, Options: options,
		Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(bytes.NewReader(reply)),
	})
}
