# A tag vX.Y.Z publishes a release. It needs the repository's variable IMAGE, as REGISTRY/PATH/quorate, and the secrets
# REGISTRY_USER and REGISTRY_PASSWORD.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: node:20-bookworm
    env:
      IMAGE: ${{ vars.IMAGE }}:${{ github.ref_name }}
      RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}/releases/download/${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
      - run: make package WITH_ARM64=1
      - run: test "v$(build/quorate --version)" = "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with: {name: package, path: build/package}

  publish:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      id-token: write # for signatures with no key
    env:
      IMAGE: ${{ vars.IMAGE }}
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/download-artifact@v4
        with: {name: package}
      - uses: sigstore/cosign-installer@v3
      - name: Log in to the registry
        env:
          REGISTRY_USER: ${{ secrets.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: docker login "${IMAGE%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
      - name: Push and sign the image
        run: |
          for arch in amd64 arm64; do
            skopeo copy oci-archive:"$(echo quorate-*-linux-$arch-image.tar)" "docker://$IMAGE:$TAG-$arch"
          done
          docker buildx imagetools create --tag "$IMAGE:$TAG" "$IMAGE:$TAG-amd64" "$IMAGE:$TAG-arm64"
          digest=$(skopeo inspect --format '{{.Digest}}' "docker://$IMAGE:$TAG")
          cosign sign --yes --recursive "$IMAGE@$digest"
          cosign attest --yes --type cyclonedx --predicate quorate-*.cdx.json "$IMAGE@$digest"
      - name: Push the chart
        run: helm push quorate-*.tgz "oci://${IMAGE%/*}/charts" --registry-config ~/.docker/config.json
      - name: Sign and publish the files
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          cosign sign-blob --yes --bundle SHA256SUMS.sigstore.json SHA256SUMS
          gh release create "$TAG" --repo "$GITHUB_REPOSITORY" --verify-tag --notes "See CHANGELOG.md before you upgrade." ./*
          # Go finds a module in a folder by a tag with that folder's name.
          gh api "repos/$GITHUB_REPOSITORY/git/refs" -f "ref=refs/tags/api/$TAG" -f "sha=$GITHUB_SHA"
