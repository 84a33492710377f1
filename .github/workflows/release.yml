# Publishes a tag such as v1.2.3 to npm and as a GitHub release. Needs the secret NPM_TOKEN.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag names the package's version
        run: test "$GITHUB_REF_NAME" = "v$(jq --raw-output .version package.json)"

  # This builds dist/ too, so the files that are published are the ones that were tested.
  test:
    needs: version
    uses: ./.github/workflows/test.yml

  publish:
    needs: test
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - uses: actions/download-artifact@v5
        with:
          name: dist
          path: dist
      - name: Publish to npm
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          npm publish "./dist/pi-cwd-${GITHUB_REF_NAME#v}.tgz"
      - name: Make the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
