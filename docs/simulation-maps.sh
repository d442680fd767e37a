#!/usr/bin/env bash
# Remakes images/simulation-maps.png: mode `a` of the simulated sample under four models. Needs ImageMagick.
set -euo pipefail
cd "$(dirname "$0")/.."
eventlens=${EVENTLENS:-target/release/eventlens}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

panels=()
for run in CP-PTF:50 GP-PTF:50 RFP-HP:50 Extended:25; do
  model=${run%:*}
  "$eventlens" fit sample-data/simulation.csv --model "$model" --epochs "${run#*:}" --holdout 0 -o "$work/fit.eventlens" >/dev/null
  "$eventlens" export "$work/fit.eventlens" "$work/$model" >/dev/null
  panels+=(-label "$model" "$work/$model/map-1-a.png")
done
montage -font assets/Inter-SemiBold.otf -pointsize 22 "${panels[@]}" -tile 2x2 -geometry 800x+8+8 PNG8:docs/images/simulation-maps.png
