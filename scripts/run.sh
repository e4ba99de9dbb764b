#!/usr/bin/env bash
# Builds tokenmill and runs it.
#   scripts/run.sh                  trains a small tokenizer on this repository's text, converts
#                                   that text on two ranks and prints the histogram
#   scripts/run.sh INPUT... --tokenizer PATH --output DIR [options]
#                                   converts your corpus on all cores
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
tokenmill=$root/build/tokenmill
"$root/scripts/build.sh"

if (($# == 0)); then
  cd "$root"
  rm -rf build/demo
  "$tokenmill" train-tokenizer README.md LICENSE 'docs/*.md' include src \
    --format text --vocab-size 2000 --output build/demo/tokenizer.model
  exec "$tokenmill" convert --config configs/demo.ini
fi

case $1 in
  estimate | inspect | verify | merge | curate | export | train-tokenizer | --version) exec "$tokenmill" "$@" ;;
  convert) shift ;;
esac
# A later -j among the arguments wins over this one.
exec "$tokenmill" convert -j "$(env -u OMP_NUM_THREADS nproc)" "$@"
