name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v4
        with:
          # The upgrade test builds the last release from history.
          fetch-depth: 0
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # It installs Nomad and the package managers that tests need.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Allow the user namespaces that tests run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install the cargos that the tests of gc run
        run: rustup toolchain install stable nightly --profile minimal --no-self-update
      - name: Let the other users that tests become reach the checkout
        run: chmod o+x ~
      - run: sudo --preserve-env env "PATH=$PATH" .ci/run
