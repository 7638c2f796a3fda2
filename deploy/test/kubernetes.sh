#!/usr/bin/env bash
# Has a real API server validate the manifests, on loopback. Needs etcd, kube-apiserver, kubectl and openssl.
set -euo pipefail
deploy=$(realpath "$(dirname "$0")/..")
port=${PORT:-8190}
scratch=$(mktemp -d)
cd "$scratch"
pids=()
trap 'kill -9 "${pids[@]}"; wait 2>/dev/null; rm -rf "$scratch"' EXIT

mkdir manifests
cp "$deploy"/kubernetes/*.yaml manifests
"$deploy/generate-secrets.sh" manifests/secrets
token=$(cat manifests/secrets/api/VERA_API_KEY)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2048 2>/dev/null

etcd=http://127.0.0.1:$((port + 1))
etcd --data-dir etcd --listen-client-urls "$etcd" --advertise-client-urls "$etcd" \
  --listen-peer-urls "http://127.0.0.1:$((port + 2))" >etcd.log 2>&1 &
pids+=($!)
kube-apiserver --etcd-servers "$etcd" --bind-address 127.0.0.1 --secure-port "$port" --cert-dir certificates \
  --advertise-address 127.0.0.1 --endpoint-reconciler-type none --service-cluster-ip-range 10.96.0.0/24 \
  --token-auth-file tokens.csv --service-account-issuer vera --service-account-key-file accounts.key \
  --service-account-signing-key-file accounts.key >apiserver.log 2>&1 &
pids+=($!)

kube() {
  kubectl --kubeconfig /dev/null --cache-dir cache --server "https://127.0.0.1:$port" --insecure-skip-tls-verify \
    --token "$token" "$@"
}

for _ in $(seq 120); do
  kube get --raw /readyz >/dev/null 2>&1 && break
  sleep 1
done
# A dry run creates no namespace for the rest to go in. With it, a pod that breaks the restricted profile is a warning.
kube apply -f manifests/namespace.yaml
kube apply --dry-run=server --validate=strict --warnings-as-errors -k manifests
