#!/usr/bin/env bash
# Runs the formatters and linters on all code, and checks that each file compiles alone and that the
# tuned encoder compiles for arm64.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "$0")/lib/packages.sh"
cd "$root"

install_packages clang-format shellcheck
# From version 22 on it passes over system headers, which halves its time.
clang_tidy=clang-tidy-22
install_packages $clang_tidy 2>/dev/null || { clang_tidy=clang-tidy; install_packages $clang_tidy; }
install_python_packages scripts/lint-requirements.txt
install_python_packages tests/requirements.txt
scripts/build.sh --tests

echo "clang-format"
find examples include src tests -name '*.[ch]pp' -print0 | xargs -0 clang-format --dry-run --Werror

echo "shellcheck"
shellcheck --external-sources .ci/run scripts/bench scripts/fuzz scripts/make-* \
  scripts/*.sh scripts/*.sbatch scripts/lib/*.sh docker/entry

echo "ruff"
build/venv/bin/ruff check
build/venv/bin/ruff format --check

echo "mypy"
build/venv/bin/mypy

# A unity build hides a missing include, so each source is also compiled alone.
echo "each file alone"
cmake -S . -B build/alone -G Ninja --log-level=WARNING -DTOKENMILL_TESTS=ON -DTOKENMILL_FUZZ=ON \
  -DTOKENMILL_PYARROW="$(pyarrow_folder)" >/dev/null
build/venv/bin/python -c 'import json, sys
for entry in json.load(sys.stdin): print(entry["command"], "-fsyntax-only", end="\0")' \
  <build/alone/compile_commands.json | xargs -0 -n 1 -P "$(nproc)" bash -c

# Much of clang-tidy's time goes into parsing headers, so it reads each module as one file. Its
# analyzer follows the included sources only if that file's path has this word in it.
unified=build/UnifiedSource
cmake -S . -B $unified -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=ON -DTOKENMILL_TESTS=ON -DTOKENMILL_FUZZ=ON \
  -DTOKENMILL_PYARROW="$(pyarrow_folder)" >/dev/null

if [[ $(uname -m) == x86_64 ]]; then
  echo "arm64"
  install_packages g++-aarch64-linux-gnu
  find $unified/src/CMakeFiles/tokenmill_tokenizer.dir -name 'unity_*.cxx' -print0 |
    xargs -0 -n 1 -P "$(nproc)" aarch64-linux-gnu-g++ -std=c++20 -Wall -Wextra -Werror \
      -fsyntax-only -Iinclude -Isrc -idirafter /usr/include -DTOKENMILL_SENTENCEPIECE='""'
fi

# The analyzer runs in its shallow mode, and not on the tests: it would spend minutes inside the
# standard library and GoogleTest's assertions.
tidy() {
  local checks=-bugprone-suspicious-include
  [[ $1 != "$PWD"/tests/* && $1 != */"$unified"/tests/* ]] || checks+=",-clang-analyzer-*"
  "$clang_tidy" -p "$unified" --quiet --checks="$checks" --extra-arg=-Wno-unknown-warning-option \
    --extra-arg={-Xclang,-analyzer-config,-Xclang,mode=shallow} "$1"
}
export -f tidy
export unified clang_tidy

echo "clang-tidy"
sed -n 's/^ *"file": "\(.*\)",\?$/\1/p' $unified/compile_commands.json |
  xargs -d '\n' -n 1 -P "$(nproc)" bash -c 'tidy "$@"' - 2>&1 |
  { grep -v ' warnings\? generated.$' || true; }
