# Publishes a tag such as v1.2.3 to npm and as a GitHub release.
# It needs no secret: the package's settings on npm have to name this file as a trusted publisher, and allow
# it `npm publish`.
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
      id-token: write
    steps:
      - uses: actions/setup-node@v5
        with:
          # Trusted publishing needs npm 11.5.1, which Node 22 does not come with.
          node-version: 24
      - uses: actions/download-artifact@v7
        with:
          name: dist
          path: dist
      - name: Publish to npm
        # npm may have this very file already: from an earlier attempt of this job, or because a package's
        # first version has to be published by hand.
        run: |
          version=${GITHUB_REF_NAME#v}
          package=./dist/pi-cwd-$version.tgz
          published=$(npm view "pi-cwd@$version" dist.shasum 2>/dev/null || true)
          [[ $(sha1sum <"$package") == "$published  -" ]] || npm publish "$package"
      - name: Make the GitHub release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
