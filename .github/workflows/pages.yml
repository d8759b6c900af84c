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
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - run: rustup update stable
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cargo/registry
            .tools
            target
          key: build-${{ hashFiles('Cargo.lock') }}
          restore-keys: build-
      - run: bash .ci/run
        env:
          CHROMIUM: /usr/bin/google-chrome
      - uses: actions/upload-pages-artifact@v3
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
        uses: actions/deploy-pages@v4

  archives:
    if: github.ref_type == 'tag'
    needs: test
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, target: x86_64-unknown-linux-musl }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
      - run: rustup update stable && rustup target add "$TARGET"
      - run: cargo xtask dist --target "$TARGET"
        env:
          JOBLENS_SITE_URL: https://${{ github.repository_owner }}.github.io/${{ github.event.repository.name }}/
      - name: Try the program outside the checkout
        run: |
          tar -xzf target/archives/joblens-*-"$TARGET".tar.gz -C "$RUNNER_TEMP" --strip-components 1
          cd "$RUNNER_TEMP"
          ./joblens report "$GITHUB_WORKSPACE/tests/fixtures/job"
      - uses: actions/upload-artifact@v4
        with:
          name: archives-${{ matrix.target }}
          path: target/archives

  release:
    needs: archives
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          pattern: archives-*
      # Each target comes with the site, and one copy is enough.
      - run: >-
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes
          archives-*/*-musl.tar.gz archives-x86_64-*/*-site.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
