#!/bin/sh
# Saves Aria's replies into ./replies, for `tagplane import aria --from replies/`. It needs curl and jq.
# Export TAGPLANE_ARIA_URL and TAGPLANE_ARIA_TOKEN, and for VCF Automation 9 also TAGPLANE_ARIA_ORG.
# The replies hold user lists, inputs and connection settings: do not commit them.

ARIA=${TAGPLANE_ARIA_URL:?}
: "${TAGPLANE_ARIA_TOKEN:?}"
if [ -n "${TAGPLANE_ARIA_ORG:-}" ]; then
  bearer=$(printf %s "$TAGPLANE_ARIA_TOKEN" |
    curl -sS -d grant_type=refresh_token --data-urlencode refresh_token@- "$ARIA/tm/oauth/tenant/$TAGPLANE_ARIA_ORG/token" |
    jq -er .access_token)
else
  bearer=$(jq -n '{refreshToken: env.TAGPLANE_ARIA_TOKEN}' |
    curl -sS --json @- "$ARIA/iaas/api/login?apiVersion=2021-07-15" | jq -er .token)
fi || {
  echo "cannot log in to $ARIA" >&2
  exit 1
}

ask() { # ROUTE QUERY
  case $1 in
    iaas/*) version=2021-07-15 ;;
    blueprint/* | properties/* | abx/*) version=2019-09-12 ;;
    deployment/* | policy/* | catalog/*) version=2020-08-25 ;;
    *) version= ;;
  esac
  mkdir -p "replies/${1%/*}"
  curl -sS -H "Authorization: Bearer $bearer" "$ARIA/$1?${version:+apiVersion=$version&}$2"
}
one() { ask "$1" > reply && mv reply "replies/$1.json"; }
all() { # ROUTE [QUERY]: every page
  page=0 skip=0 && : > pages
  while :; do
    case $1 in
      abx/* | event-broker/* | cmx/* | *-associations) ask "$1" "size=100&page=$page&$2" ;;
      *) ask "$1" "\$top=100&\$skip=$skip&$2" ;;
    esac > reply
    cat reply >> pages
    count=$(jq '.content | length' reply) page=$((page + 1)) skip=$((skip + count))
    [ "$count" -gt 0 ] && [ "$skip" -lt "$(jq '.totalElements // 100000' reply)" ] || break
  done
  mv pages "replies/$1.json"
}
ids() { jq -r ".content[]? | ${2:-.id}" "replies/$1.json"; }

for name in cloud-accounts regions zones projects flavor-profiles image-profiles network-profiles fabric-networks \
  security-groups storage-profiles load-balancers integrations fabric-computes fabric-vsphere-datastores \
  fabric-vsphere-storage-policies network-ip-ranges external-network-ip-ranges configuration-properties; do all "iaas/api/$name"; done
for id in $(ids iaas/api/zones); do all "iaas/api/zones/$id/computes"; done
for id in $(ids iaas/api/projects); do one "iaas/api/projects/$id/resource-metadata"; done
for id in $(ids iaas/api/storage-profiles); do all "iaas/api/storage-profiles/$id/storage-profile-associations"; done
all cmx/api/resources/k8s-zones expandTags=true
for route in properties/api/property-groups abx/api/resources/actions catalog/api/admin/items blueprint/api/blueprint-requests; do all $route; done
all event-broker/api/subscriptions "\$filter=type%20eq%20'RUNNABLE'"
for route in iaas/api/network-ip-ranges policy/api/policies blueprint/api/blueprints; do
  all $route
  for id in $(ids $route); do one "$route/$id"; done
done
for id in $(ids blueprint/api/blueprints); do
  all "blueprint/api/blueprints/$id/versions"
  for v in $(ids "blueprint/api/blueprints/$id/versions" .version); do one "blueprint/api/blueprints/$id/versions/$v"; done
done
all deployment/api/deployments expand=resources
for id in $(ids deployment/api/deployments 'select(.resources | length >= 20).id'); do all "deployment/api/deployments/$id/resources"; done
for id in $(ids deployment/api/deployments 'select(.status | test("FAILED")).id'); do all "deployment/api/deployments/$id/requests"; done
