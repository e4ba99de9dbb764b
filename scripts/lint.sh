#!/usr/bin/env bash
# Runs the formatters and linters on all code, and compiles the tuned encoder for arm64.
set -euo pipefail
# shellcheck source=scripts/lib/packages.sh
source "$(dirname "$0")/lib/packages.sh"
cd "$root"

install_packages clang-format clang-tidy shellcheck
install_python_packages scripts/lint-requirements.txt
scripts/build.sh --tests

echo "clang-format"
find include src tests -name '*.[ch]pp' -print0 | xargs -0 clang-format --dry-run --Werror

echo "shellcheck"
shellcheck --external-sources .ci/run scripts/bench scripts/*.sh scripts/lib/*.sh

echo "ruff"
build/venv/bin/ruff check
build/venv/bin/ruff format --check

echo "mypy"
build/venv/bin/mypy

if [[ $(uname -m) == x86_64 ]]; then
  echo "arm64"
  install_packages g++-aarch64-linux-gnu
  find src/tokenizer -name '*.cpp' ! -name 'avx*' -print0 |
    xargs -0 -n 1 -P "$(nproc)" aarch64-linux-gnu-g++ -std=c++20 -Wall -Wextra -Werror \
      -fsyntax-only -Iinclude -Isrc/tokenizer -idirafter /usr/include -DTOKENMILL_SENTENCEPIECE='""'
  skipped=()
else
  skipped=(! -name 'avx*')
fi

echo "clang-tidy"
find src tests -name '*.cpp' "${skipped[@]}" -print0 |
  xargs -0 -n 1 -P "$(nproc)" clang-tidy -p build --quiet \
    --extra-arg=-Wno-unknown-warning-option 2>&1 | { grep -v ' warnings\? generated.$' || true; }
