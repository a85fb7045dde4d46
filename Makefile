GOLANGCI_LINT ?= golangci-lint

.PHONY: build test test-race e2e lint vet bench dist

build:
	go build -o bin/ ./cmd/...

# Needs nothing but Go. `make vet` does the vetting, once, for all code.
test:
	go test -vet=off ./...

# The packages that run goroutines. None links a cloud's SDK, which would have to be built again.
CONCURRENT = ./placement ./internal/check/... ./internal/server ./internal/server/deploy ./internal/server/service \
	./internal/server/web ./internal/tagsync/reconcile

test-race:
	go test -vet=off -race -short $(CONCURRENT)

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
