# From the top of the checkout: docker build -f deploy/agent/Dockerfile .
FROM golang:1.26 AS build
WORKDIR /src
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -o /tagplane-agent ./cmd/tagplane-agent

# The agent runs the host's own smartctl, LVM and systemctl, so it needs nothing else.
FROM scratch
COPY --from=build /tagplane-agent /usr/local/bin/tagplane-agent
ENTRYPOINT ["/usr/local/bin/tagplane-agent"]
