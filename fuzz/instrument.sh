#!/usr/bin/env bash
# Stands in for rustc on the workspace's own crates, so that only they are rebuilt, and only they guide the fuzzer.
case " $* " in *" build_script_build "* | *" --print"*) exec "$@" ;; esac
exec "$@" -C opt-level=1 -C debug-assertions -C overflow-checks -C passes=sancov-module \
  -C llvm-args=-sanitizer-coverage-level=4 -C llvm-args=-sanitizer-coverage-inline-8bit-counters \
  -C llvm-args=-sanitizer-coverage-pc-table -C llvm-args=-sanitizer-coverage-trace-compares
