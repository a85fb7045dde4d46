GOLANGCI_LINT ?= golangci-lint

.PHONY: build test e2e lint vet bench dist

build:
	go build -o bin/ ./cmd/...

# Needs nothing but Go. `make vet` does the vetting, once, for all code.
test:
	go test -vet=off ./...

# Starts real services on loopback; docs/contributing.md lists them.
e2e:
	go test -vet=off -tags e2e -count=1 -timeout 20m ./e2e/...

lint:
	$(GOLANGCI_LINT) run
	cd bench && $(GOLANGCI_LINT) run

vet:
	go vet -tags e2e ./...
	cd bench && go vet ./...

# Placement against Kubernetes' matching; docs/performance.md has the other benchmarks.
bench: build
	cd bench && go run .

# Archives, Debian packages and checksums, in dist/.
dist:
	packaging/dist
