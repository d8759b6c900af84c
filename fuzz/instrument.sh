#!/bin/sh
# Cargo runs the compiler through this, which adds libFuzzer's counters to the code that parses.
# libFuzzer reads every counter after each run, so counters in other code would only slow it down.

case "$CARGO_PKG_NAME" in
regex* | aho-corasick | memchr | crc* | twox-hash | base64) exec "$@" ;;
jiff* | statrs | plotters*) exec "$@" ;;
joblens-fuzz | libfuzzer-sys | cap | fastrand | rmpv) exec "$@" ;;
esac

case " $* " in
*" --target "*) ;;
# This is a build script or a macro, which is not linked with libFuzzer.
*) exec "$@" ;;
esac

exec "$@" -C passes=sancov-module \
    -C llvm-args=-sanitizer-coverage-level=3 \
    -C llvm-args=-sanitizer-coverage-inline-8bit-counters \
    -C llvm-args=-sanitizer-coverage-pc-table \
    -C llvm-args=-sanitizer-coverage-trace-compares
