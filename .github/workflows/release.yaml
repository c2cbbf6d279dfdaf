# Publishes a release for a tag such as v0.1.0. Each platform runs `make release`, and the results are then joined.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    env:
      RUSTUP_TOOLCHAIN: "1.95"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: azure/setup-helm@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - name: Check that the tag is the version
        run: |
          if ! grep -qxF "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml; then
            echo "The tag $GITHUB_REF_NAME is not the version in Cargo.toml." >&2
            exit 1
          fi
      - run: make release
      - name: Check that the binary in the archive finds a known fault
        run: |
          tar -xzf target/artifacts/*.tar.gz -C "$RUNNER_TEMP" --strip-components 1
          "$RUNNER_TEMP/statuslint" replay tests/data/cases/init-failed.json | grep pod-failed-but-shown-initializing
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.runner }}
          path: target/artifacts/statuslint-*
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v6
        with:
          path: target/platforms
      - name: Join the platforms
        # Each has packed the same chart, so the copies go one by one and the last stays.
        run: |
          mkdir target/artifacts
          for file in target/platforms/*/*; do
            cp "$file" target/artifacts
          done
          deploy/release/index.sh target/artifacts "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          PRERELEASE: ${{ contains(github.ref_name, '-') }}
        run: |
          gh release create "$GITHUB_REF_NAME" target/artifacts/* --verify-tag --prerelease="$PRERELEASE" \
            --notes "See [the changelog]($GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME/CHANGELOG.md)."
