package aria_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/tagplane/tagplane/internal/provider/aria"
	"github.com/tagplane/tagplane/internal/provider/aria/ariatest"
	"github.com/tagplane/tagplane/internal/provider/providertest"
)

func TestSavedRepliesGiveTheSameImport(t *testing.T) {
	server, dir := ariatest.Start(t, ariatest.Habits{}), t.TempDir()
	server.Save(dir)
	// One listing as people save it: under another name, in pages, with a byte-order mark.
	const route = "/iaas/api/integrations"
	server.Set(route, `[{"id": "1"}, {"id": "2"}, {"id": "3"}]`)
	for name, text := range map[string]string{
		"iaas/api/integrations.json":   `{"content": [], "totalElements": 3}`,
		"Integrations.json":            "\uFEFF" + `{"content": [{"id": "1"}], "totalElements": "3"}` + "\r\n" + `[{"id": "2"}]`,
		"iaas_api_integrations.2.json": `{"content": [{"id": "3"}]}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	saved, err := aria.OpenSaved(dir)
	if err != nil {
		t.Fatal(err)
	}
	result, err := aria.Import(t.Context(), saved, everything)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(written(t, mustImport(t, server)), written(t, result)); diff != "" {
		t.Error(diff)
	}
}

// savedIDs saves files, and reads the ids of the zones from them.
func savedIDs(t *testing.T, files ...string) (string, error) {
	t.Helper()
	dir := t.TempDir()
	for i, text := range files {
		name := []string{"zones.json", "zones (1).json"}[i]
		providertest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	}
	saved, err := aria.OpenSaved(dir)
	providertest.Must(t, err)
	var ids []string
	for item, err := range saved.List(t.Context(), "/iaas/api/zones") {
		if err != nil {
			return "", err
		}
		var zone struct{ ID json.RawMessage }
		_ = json.Unmarshal(item, &zone)
		ids = append(ids, strings.Trim(string(zone.ID), `"`))
	}
	slices.Sort(ids)
	return strings.Join(ids, " "), nil
}

const (
	firstPage  = `{"content": [{"id": "a"}], "totalElements": 2}`
	secondPage = `{"content": [{"id": "b"}], "totalElements": 2}`
	bothZones  = `{"content": [{"id": "a"}, {"id": "b"}], "totalElements": 2}`
	curlHeader = "HTTP/1.1 200 Connection established\r\n\r\nHTTP/2 200 \r\ncontent-type: application/json\r\n\r\n"
)

var asToolsSaveThem = map[string][]string{
	"curl -i, a page at a time": {curlHeader + firstPage + curlHeader + secondPage},
	"cat of Windows files":      {"\uFEFF" + firstPage + "\r\n\uFEFF" + secondPage + "\r\n"},
	"jq .content[]":             {`{"id": "a", "content": "text"}` + "\n" + `{"id": "b"}`},
	"jq --slurp":                {"[" + firstPage + "," + secondPage + "]"},
	"a PowerShell list":         {`{"value": [{"id": "a"}, {"id": "b"}], "Count": 2}`},
	"a PowerShell string":       {toJSON(bothZones)},
	"a PowerShell response":     {`{"StatusCode": 200, "RawContent": "HTTP/1.1 200", "Content": ` + toJSON(bothZones) + `}`},
	"a browser's two pages":     {firstPage, secondPage},
	"one download, twice":       {bothZones, strings.ReplaceAll(bothZones, " ", "")},
}

func TestRepliesAsToolsSaveThem(t *testing.T) {
	for name, files := range asToolsSaveThem {
		if got, err := savedIDs(t, files...); got != "a b" || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
	for want, files := range map[string][]string{
		"zones.json:3: Aria's error 403":     {"HTTP/1.1 403 Forbidden\n\n<html>"},
		"zones.json:2: this is a web page":   {"\n<!DOCTYPE html>"},
		"zones.json:3: this is not JSON":     {firstPage + "\n{\n'"},
		"empty or cut short":                 {firstPage + curlHeader},
		"only 1 of the 2 items":              {"[" + firstPage + "]"},
		"disagrees with another":             {bothZones, strings.Replace(bothZones, `"a"`, `"a", "name": "new"`, 1)},
		"keep only the pages of one reading": {bothZones, strings.Replace(firstPage, "2", "1", 1)},
		"-Depth 100":                         {`{"content": "System.Object[]"}`},
	} {
		if _, err := savedIDs(t, files...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAFlattenedReplyNamesItsCause(t *testing.T) {
	_, err := aria.Import(t.Context(), replies{"/iaas/api/zones": `[{"id": "z", "tags": ["@{key=env; value=prod}"]}]`}, aria.Options{})
	const want = `/iaas/api/zones: item 1 cannot be read: "tags" holds text in place of an object or a list, as when ConvertTo-Json lacks -Depth 100`
	if fmt.Sprint(err) != want {
		t.Errorf("got %v", err)
	}
	groups := replies{"/properties/api/property-groups": `[{"id": "g", "properties": {"site": "@{const=london}"}}]`}
	result, err := aria.Import(t.Context(), groups, aria.Options{})
	if err != nil || len(result.Inventory.PropertyGroups) > 0 || len(result.Warnings) != 1 {
		t.Errorf("got %+v, %v", result, err)
	}
}

// A file is refused with its place, or else reads the same when saved twice over.
func FuzzSaved(f *testing.F) {
	for _, files := range asToolsSaveThem {
		f.Add(files[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		once, err := savedIDs(t, text)
		if err != nil {
			if !strings.Contains(err.Error(), "zones.json:") {
				t.Errorf("%v has no place", err)
			}
			return
		}
		if twice, err := savedIDs(t, text, text); twice != once || err != nil {
			t.Errorf("once it gives %q, and twice %q, %v", once, twice, err)
		}
	})
}
