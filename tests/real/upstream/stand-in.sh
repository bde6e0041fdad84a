#!/bin/sh
# A `--renderer` that serves NVIDIA's own rendered configs.
# Usage: stand-in.sh BYOO UPSTREAM_FOLDER SIDECAR_FLAGS...
#
# Receivers and processors are theirs, with this workload's ids and federation target filled in.
# Their exporters name fixed endpoints, so those, and the sections that list them, are ours.
set -eu
byoo=$1 upstream=$2
shift 2
"$byoo" sidecar --prepare-only "$@"
while [ "$1" != --otel-config-path ]; do shift; done
ours=$2

backend=k8s kind=function
[ "$NVCF_BACKEND_TYPE" = gfn ] && backend=vm
[ -n "${NVCT_TASK_ID:-}" ] && kind=task
theirs=$upstream/$backend/config_${kind}_${NVCF_WORKLOAD_TYPE}_input1.yaml
target=$(sed -n '/- targets:/{n;s/.*- //p;q}' "$ours")

sections() { awk -v wanted="^($2):" '/^[a-z]/ { keep = $0 ~ wanted } keep' "$1"; }
{
  sections "$theirs" 'receivers|processors' | sed \
    -e "s/fake-instance-id/$NVCF_INSTANCE_ID/; s/sr-fake-namespace/$NVCF_NAMESPACE/" \
    -e "s/fake-zone-name/${NVCF_CLUSTER_REGION:-}/; s/nvcf-byoo-prometheus-.*:9090/$target/"
  sections "$ours" 'exporters|extensions|service'
} >"$ours.next"
mv "$ours.next" "$ours"
