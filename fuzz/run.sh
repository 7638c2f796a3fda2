#!/usr/bin/env bash
# fuzz/run.sh TARGET [SECONDS] [LIBFUZZER FLAGS]: fuzzes one of the targets in src/lib.rs, on the stable toolchain.
set -euo pipefail
cd "$(dirname "$0")/.."
export FUZZ_TARGET=${1:?name a target from fuzz/src/lib.rs}
build=${CARGO_TARGET_DIR:-target}
export FUZZ_CORPUS=$build/fuzz/$FUZZ_TARGET

RUSTC_WORKSPACE_WRAPPER=$PWD/fuzz/instrument.sh cargo build --workspace --example libfuzzer --features libfuzzer-sys \
  --config profile.dev.package.libfuzzer-sys.opt-level=2
mkdir -p "$FUZZ_CORPUS"
exec "$build/debug/examples/libfuzzer" "$FUZZ_CORPUS" -artifact_prefix="$FUZZ_CORPUS-" -max_len=4096 -timeout=2 \
  -len_control=20 -max_total_time="${2:-60}" "${@:3}"
