#!/usr/bin/env bash
# Writes an image for several processors to standard output as an OCI archive, with no daemon or registry.
#
#   pack-oci.sh DIRECTORY NAME CONFIG ARCH...
#
# DIRECTORY/ARCH holds the files of each image. CONFIG is the JSON of their run-time settings.
set -euo pipefail

if (($# < 4)); then
  echo "usage: pack-oci.sh DIRECTORY NAME CONFIG ARCH..." >&2
  exit 2
fi
root=$1 name=$2 config=$3
shift 3
if [[ ! $name =~ ^[A-Za-z0-9._/:-]+:[A-Za-z0-9._-]+$ ]]; then
  echo "pack-oci.sh: '$name' is not an image name with a tag" >&2
  exit 2
fi

readonly oci=application/vnd.oci.image
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/blobs/sha256"

digest() { { sha256sum 2>/dev/null || shasum -a 256; } <"$1" | cut -d' ' -f1; }

# store keeps its input as a blob of a media type, and prints the fields that describe it.
store() {
  local sum
  cat >"$work/blob" && sum=$(digest "$work/blob") && mv "$work/blob" "$work/blobs/sha256/$sum" &&
    printf '"mediaType":"%s","digest":"sha256:%s","size":%d' "$1" "$sum" "$(($(wc -c <"$work/blobs/sha256/$sum")))"
}

images=
for arch; do
  platform="\"architecture\":\"$arch\",\"os\":\"linux\""
  tar -C "$root/$arch" --owner=0 --group=0 --numeric-owner -cf "$work/layer.tar" .
  layer=$(gzip -n <"$work/layer.tar" | store "$oci.layer.v1.tar+gzip")
  settings=$(printf '{%s,"config":%s,"rootfs":{"type":"layers","diff_ids":["sha256:%s"]}}' \
    "$platform" "$config" "$(digest "$work/layer.tar")" | store "$oci.config.v1+json")
  manifest=$(printf '{"schemaVersion":2,"mediaType":"%s","config":{%s},"layers":[{%s}]}' \
    "$oci.manifest.v1+json" "$settings" "$layer" | store "$oci.manifest.v1+json")
  images+="${images:+,}{$manifest,\"platform\":{$platform}}"
done
index=$(printf '{"schemaVersion":2,"mediaType":"%s","manifests":[%s]}' "$oci.index.v1+json" "$images" | store "$oci.index.v1+json")

# containerd and Docker take the image's name from the first annotation, and podman from the second.
printf '{"schemaVersion":2,"manifests":[{%s,"annotations":{"io.containerd.image.name":"%s","org.opencontainers.image.ref.name":"%s"}}]}' \
  "$index" "$name" "$name" >"$work/index.json"
printf '{"imageLayoutVersion":"1.0.0"}' >"$work/oci-layout"
tar -C "$work" --owner=0 --group=0 --numeric-owner -cf - oci-layout index.json blobs
