#!/usr/bin/env bash
# Remakes the pictures of guide.md and the README by driving the real window on the flights sample.
# Needs Xvfb, xdotool, ImageMagick and Mesa. Usage: docs/screenshots.sh [path to eventlens]
set -euo pipefail
cd "$(dirname "$0")/.."
if [[ -z ${DISPLAY_IS_OURS:-} ]]; then
    [[ $# -gt 0 ]] || cargo build --release
    DISPLAY_IS_OURS=1 exec xvfb-run -a -s '-screen 0 1440x900x24' "$0" "${1:-target/release/eventlens}"
fi

# An empty home keeps one's own theme, window size and recent files out of the pictures.
home=$(mktemp -d)
XDG_DATA_HOME=$home WAYLAND_DISPLAY= "$1" sample-data/flight-delays.csv &
app=$!
trap 'kill $app; rm -r "$home"' EXIT

point() { xdotool mousemove "$1" "$2" sleep 0.3; }
click() { point "$1" "$2"; xdotool click 1 sleep 0.6; }
press() { xdotool key "$1" sleep 0.6; }
enter() { xdotool type --delay 30 "$1"; sleep 0.6; press Return; }
shoot() { # name, and optionally the part to keep
    point 720 14
    sleep 2
    import -window root -crop "${2:-1440x900+0+0}" +repage -strip -define png:compression-level=9 "PNG24:docs/images/$1.png"
}

xdotool windowfocus --sync "$(xdotool search --sync --onlyvisible --name Eventlens | head -1)" sleep 2
click 118 16; click 150 150 # View, Light theme
shoot import 1440x480+0+0

click 1384 878 # Train. The title gets one more word, a dot, when there is a model to save.
xdotool search --sync --name 'csv [^ ]+ [^ ]+ Eventlens' >/dev/null
shoot window

press ctrl+f; enter "san francisco"
shoot search

click 1240 319 # What sets it apart, which lies 22 pixels lower for each cluster after the fourth
shoot profile 344x820+1096+32

press Escape
click 340 880; enter "8 March 2013" # Go to date
click 390 686 # What happened here?
shoot day 820x286+274+614

press Escape
point 760 800; xdotool click --repeat 13 --delay 100 4 sleep 1; click 760 800
shoot event 820x286+274+614
