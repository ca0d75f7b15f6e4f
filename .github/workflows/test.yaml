name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    container:
      image: node:20-bookworm
      # The lab makes namespaces and cgroups, and its overlays cannot lie on an overlay.
      options: --privileged --cgroupns=host --init --volume /var/lib
    env:
      CCACHE_DIR: /root/.cache/quorate/ccache
    steps:
      - uses: actions/checkout@v4
      - uses: actions/cache@v4
        with:
          path: /root/.cache/quorate
          key: build-${{ github.sha }}
          restore-keys: build-
      - run: make test
