#!/usr/bin/env bash
# Fuzzes the model loader for so many seconds, from the pinned files.
# Needs Clang with libFuzzer and OpenMP (Debian: clang-16 libclang-rt-16-dev libomp-16-dev).
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=${1:-1200}
export CXX=${CXX:-clang++-16}
flags="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all"
cmake -S . -B build/fuzz -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$flags -fsanitize=fuzzer-no-link"
cmake --build build/fuzz
$CXX -std=c++20 $flags -fsanitize=fuzzer -fopenmp -Icpp/include -Icpp/src \
  tests/fuzz/load_model.cpp build/fuzz/cpp/librpensemble.a -o build/fuzz/load_model
mkdir -p build/fuzz/corpus
build/fuzz/load_model -max_total_time="$seconds" -timeout=10 -artifact_prefix=build/fuzz/ \
  build/fuzz/corpus tests/data/version_*
