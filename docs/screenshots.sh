#!/usr/bin/env bash
# Remakes the pictures of guide.md and the README by driving the real window on the flights sample.
# Needs Xvfb, xdotool, ImageMagick and Mesa. Usage: docs/screenshots.sh [path to eventlens]
set -euo pipefail
program=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
if [[ -z ${DISPLAY_IS_OURS:-} ]]; then
    [[ -n $program ]] || cargo build --release
    DISPLAY_IS_OURS=1 exec xvfb-run -a -s '-screen 0 1440x900x24' docs/screenshots.sh "${program:-target/release/eventlens}"
fi

# An empty home keeps one's own theme, window size and recent files out of the pictures.
home=$(mktemp -d)
XDG_DATA_HOME=$home WAYLAND_DISPLAY= "$program" sample-data/flight-delays.csv &
app=$!
trap 'kill $app; wait $app || true; rm -r "$home"' EXIT

# Clicks go only to controls whose place does not depend on the fit.
point() { xdotool mousemove "$1" "$2" sleep 0.3; }
click() { point "$1" "$2"; xdotool click 1 sleep 0.6; }
press() { for key; do xdotool key "$key" sleep 0.6; done; }
enter() { xdotool type --delay 30 "$1"; sleep 0.6; press Return; }
await() { # a pattern for the title; prints the window's id
    timeout 300 xdotool search --sync --onlyvisible --limit 1 --name "$1" || { echo "No window titled /$1/" >&2; return 1; }
}
shoot() { # name, and optionally the part to keep
    point 1000 14
    sleep 3
    import -window root -crop "${2:-1440x900+0+0}" +repage -strip -define png:compression-level=9 "PNG24:docs/images/$1.png"
}

window=$(await Eventlens)
xdotool windowfocus --sync "$window" sleep 3
click 157 15; click 182 302 # View, Light theme
shoot import 1440x480+0+0

click 1384 878 # Train. The title gets one more word, a dot, when there is a model to save.
await 'csv [^ ]+ [^ ]+ Eventlens' >/dev/null
press ctrl+1
shoot window

press ctrl+2 ctrl+f; enter "san francisco"
shoot map

press Escape Home ctrl+3
click 500 113 # The first change
shoot changes

press Escape Escape Home ctrl+5
shoot forecast

press ctrl+1
click 320 881; enter "8 March 2013" # Go to date
click 390 701 # What happened here?
shoot day 1166x285+274+615
