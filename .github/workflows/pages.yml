name: Test and deploy

on:
  push:
    branches: [main]
    tags: ['v*']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 24
      - run: rustup update stable
      - uses: actions/cache@v6
        with:
          path: |
            ~/.cargo/registry
            target
          key: build-${{ hashFiles('Cargo.lock') }}
          restore-keys: build-
      - run: bash .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome
      - uses: actions/upload-pages-artifact@v5
        with:
          path: dist

  deploy:
    if: github.ref == 'refs/heads/main'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  archives:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
          - { runner: macos-latest, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      pages: read
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - id: pages
        uses: actions/configure-pages@v6
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: rustup update stable && rustup target add "$TARGET"
      - run: cargo xtask dist --target "$TARGET"
        env:
          JOBLENS_SITE_URL: ${{ steps.pages.outputs.base_url }}/
      - run: bash .ci/try-wheel
      - name: Try the archive outside the checkout
        run: |
          tar -xzf target/archives/joblens-*-"$TARGET".tar.gz -C "$RUNNER_TEMP" --strip-components 1
          cd "$RUNNER_TEMP"
          ./joblens report "$GITHUB_WORKSPACE/tests/fixtures/job"
      - uses: actions/upload-artifact@v7
        with:
          name: archives-${{ matrix.target }}
          path: target/archives

  release:
    needs: archives
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      # Each target comes with an archive of the site, and one of those is left.
      - uses: actions/download-artifact@v8
        with:
          pattern: archives-*
      - run: mkdir release && for file in archives-*/*; do mv "$file" release; done
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes release/*
        env:
          GH_TOKEN: ${{ github.token }}
