.PHONY: build test e2e lint vet bench

build:
	go build -o bin/ ./cmd/...

# Needs nothing but Go. `make vet` does the vetting, once, for all code.
test:
	go test -vet=off ./...

# Starts real services on loopback; docs/contributing.md lists them.
e2e:
	go test -vet=off -tags e2e -count=1 -timeout 20m ./e2e/...

lint:
	golangci-lint run

vet:
	go vet -tags e2e ./...

bench:
	go test -vet=off -run '^$$' -bench . -p 1 ./...
