#!/usr/bin/env bash
# The processor time of a cold `cargo test` and a cold release build of each commit: benches/builds.sh COMMIT…
set -euo pipefail
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
for commit in "$@"; do
  git -C "$(dirname "$0")/.." archive --prefix "$commit/" "$commit" | tar -x -C "$folder"
  cd "$folder/$commit"
  cargo fetch --quiet --locked
  for work in 'test --no-run' test 'build --release'; do
    TIMEFORMAT="$commit, cargo $work: %0R s, of processor time %0U s + %0S s"
    time CARGO_TARGET_DIR=target cargo $work --locked >log 2>&1 || { cat log; exit 1; }
  done
  cd "$OLDPWD"
done
