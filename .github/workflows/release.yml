# A tag such as v1.2.3 publishes that version. A run that is started by hand only builds.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup default stable && rustup update stable
      - name: The tag names the version
        if: github.event_name == 'push'
        run: grep --line-regexp --fixed-strings "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - run: .ci/run
      - run: cargo xtask oldest
      - run: cargo xtask installs

  build:
    strategy:
      fail-fast: false
      matrix:
        runner:
          - ubuntu-24.04
          - ubuntu-24.04-arm
          - macos-15-intel
          - macos-15
          - windows-2025
          - windows-11-arm
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
      # One wheel serves Python 3.11 and later. This is a version that every runner has.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: rustup default stable && rustup update stable
      - run: cargo xtask dist
      - name: Keep only one runner's sdist
        if: matrix.runner != 'ubuntu-24.04'
        run: rm -r dist/sdist
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  crates:
    if: github.event_name == 'push'
    needs: [test, build]
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v5
      - run: rustup default stable && rustup update stable
      - name: Publish those that an earlier attempt did not
        run: |
          published=()
          for crate in $(cd crates && echo *); do
            if cargo info --registry crates-io "$crate@${GITHUB_REF_NAME#v}"; then
              published+=(--exclude "$crate")
            fi
          done
          cargo publish --workspace --locked "${published[@]}"
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}

  wheels:
    needs: crates
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write # for trusted publishing
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: built
          merge-multiple: true
      - run: mkdir dist && mv built/wheel/* built/sdist/* dist
      - uses: pypa/gh-action-pypi-publish@release/v1

  binaries:
    needs: crates
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: built
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" built/*/* --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
