package awstest

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/tagplane/tagplane/internal/provider/providertest"
)

type failure struct {
	status        int
	code, message string
}

func (f *failure) Error() string { return f.code + ": " + f.message }

func invalid(code, format string, args ...any) *failure {
	return &failure{http.StatusBadRequest, code, fmt.Sprintf(format, args...)}
}

type handler func(form url.Values) (xml string, failed *failure)

func (c *Cloud) handlers(service string) map[string]handler {
	switch service {
	case "elasticloadbalancing":
		return map[string]handler{
			"DescribeLoadBalancers": c.describeBalancers, "DescribeTags": c.describeBalancerTags,
			"AddTags": c.addBalancerTags, "RemoveTags": c.removeBalancerTags,
		}
	case "sts":
		return map[string]handler{
			"GetCallerIdentity": func(url.Values) (string, *failure) { return leaf("Account", c.ID()), nil },
		}
	case "autoscaling":
		return map[string]handler{
			"DescribeAutoScalingGroups": c.describeGroups, "CreateOrUpdateTags": c.setGroupTags, "DeleteTags": c.deleteGroupTags,
		}
	}
	handlers := map[string]handler{
		"DescribeRegions": describeRegions, "DescribeAvailabilityZones": describeZones,
		"DescribeInstanceTypes": describeInstanceTypes, "DescribeImages": c.describeImages,
		"CreateTags": c.createTags, "DeleteTags": c.deleteTags, "RunInstances": c.runInstances,
		"StartInstances":     c.transition("stopped", "pending", "running"),
		"StopInstances":      c.transition("running", "stopping", "stopped"),
		"TerminateInstances": c.transition("", "shutting-down", "terminated"),
		"CreateVolume":       c.createVolume, "AttachVolume": c.attachVolume, "DeleteVolume": c.deleteVolume,
	}
	for name, kind := range ec2Kinds() {
		handlers[kind.action] = c.describe(name, kind)
	}
	return handlers
}

func (c *Cloud) serve(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	// The signature's scope is KEY/DATE/REGION/SERVICE/aws4_request.
	_, scope, _ := strings.Cut(r.Header.Get("Authorization"), "Credential=")
	parts := append(strings.Split(scope, "/"), "", "", "")
	service := parts[3]
	action := r.Form.Get("Action")

	if service == "tagging" {
		c.serveTagging(w, r)
		return
	}
	var body string
	var failed *failure
	switch admitted := c.Admit(); {
	case !admitted && service == "ec2":
		failed = &failure{http.StatusServiceUnavailable, "RequestLimitExceeded", "Request limit exceeded."}
	case !admitted:
		failed = invalid("Throttling", "Rate exceeded")
	case parts[0] != accessKey || parts[2] != Region:
		failed = &failure{http.StatusUnauthorized, "AuthFailure", "AWS was not able to validate the provided access credentials"}
	default:
		body, failed = c.dispatch(service, action, r.Form)
	}
	switch {
	case failed != nil:
		w.WriteHeader(failed.status)
		body = element("Error", leaf("Code", failed.code), leaf("Message", failed.message))
		if service == "ec2" {
			body = element("Errors", body)
		}
	case service != "ec2":
		body = element(action+"Result", body)
	}
	_, _ = io.WriteString(w, element("Response", body))
}

func (c *Cloud) dispatch(service, action string, form url.Values) (string, *failure) {
	c.serving.Lock()
	defer c.serving.Unlock()
	handle := c.handlers(service)[action]
	if handle == nil {
		c.tb.Errorf("AWS got the unexpected call %s:%s", service, action)
		return "", invalid("InvalidAction", "%s is not valid", action)
	}
	lost := &failure{http.StatusNotImplemented, "Lost", "the connection broke"}
	switch c.FateOf(action) {
	case providertest.Deny:
		return "", &failure{http.StatusForbidden, "UnauthorizedOperation", "You are not authorized to perform " + action}
	case providertest.LoseRequest:
		return "", lost
	case providertest.LoseAnswer:
		_, _ = handle(form)
		return "", lost
	}
	return handle(form)
}

// members returns the prefixes of a list's entries, as "Tag.1" and "Tag.2" for "Tag".
func members(form url.Values, list string) (prefixes []string) {
	for i := 1; ; i++ {
		prefix := fmt.Sprint(list, ".", i)
		found := false
		for name := range form {
			found = found || name == prefix || strings.HasPrefix(name, prefix+".")
		}
		if !found {
			return prefixes
		}
		prefixes = append(prefixes, prefix)
	}
}

func values(form url.Values, list string) (texts []string) {
	for _, prefix := range members(form, list) {
		texts = append(texts, form.Get(prefix))
	}
	return texts
}
