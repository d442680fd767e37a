#!/usr/bin/env bash
# Remakes the pictures of guide.md and the README by driving the real window on two samples.
# Needs Xvfb, xdotool, ImageMagick and Mesa. Usage: docs/screenshots.sh [path to eventlens]
set -euo pipefail
program=${1:+$(realpath "$1")}
cd "$(dirname "$0")/.."
if [[ -z ${DISPLAY_IS_OURS:-} ]]; then
    [[ -n $program ]] || cargo build --release
    DISPLAY_IS_OURS=1 exec xvfb-run -a -s '-screen 0 1280x720x24' docs/screenshots.sh "${program:-target/release/eventlens}"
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
    point 900 14
    sleep 3
    import -window root -crop "${2:-1280x720+0+0}" +repage -strip -define png:compression-level=9 "PNG24:docs/images/$1.png"
}

window=$(await Eventlens)
xdotool windowfocus --sync "$window" sleep 3
click 157 15; click 182 277 # View, Light theme
shoot import 1280x480+0+0

click 1222 54 # Train. The title gets one more word, a dot, when there is a model to save.
await 'csv [^ ]+ [^ ]+ Eventlens' >/dev/null
click 1120 116 # The first cluster
shoot map

press Escape ctrl+1 ctrl+2
shoot changes

press ctrl+7
shoot forecast

press ctrl+1; sleep 15 # The checks of the model come last.
shoot window

press ctrl+w; click 722 389 # Close, without saving
click 600 480; sleep 3 # The release that goes wrong
click 640 200 # Its change
shoot why
