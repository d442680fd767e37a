name: Build

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - run: bash .ci/run

  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, name: linux-x86_64, program: eventlens }
          - { os: macos-latest, name: macos-arm64, program: eventlens }
          - { os: windows-latest, name: windows-x86_64, program: eventlens.exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --release --locked
      - name: Fit a sample
        run: target/release/${{ matrix.program }} fit sample-data/flight-delays.csv
      # An archive keeps the executable bit, which an artifact alone loses.
      - name: Pack
        run: |
          mkdir eventlens
          cp target/release/${{ matrix.program }} README.md LICENSE assets/*.txt eventlens
          tar czf eventlens-${{ matrix.name }}.tar.gz eventlens
      - uses: actions/upload-artifact@v4
        with:
          name: eventlens-${{ matrix.name }}
          path: eventlens-${{ matrix.name }}.tar.gz
