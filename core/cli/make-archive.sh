#!/usr/bin/env bash
# Builds a release archive in the target folder, and prints its path. PROFILE=dev makes a quick one.
set -euo pipefail
cd "$(dirname "$0")/../.."
profile=${PROFILE:-release}
target=${CARGO_TARGET_DIR:-$PWD/target}
built=$target/${profile/dev/debug}
cargo build --locked --profile "$profile" >&2

name=mirplug-$("$built/mirplug" --version | cut -d' ' -f2)-$(rustc --print host-tuple)
root=$target/$name
rm -rf "$root"
mkdir -p "$root"/{bin,include,share/{bash-completion/completions,zsh/site-functions,fish/vendor_completions.d,doc/mirplug}}

# The stock libraries are found beside the binary.
cp "$built/mirplug" "$root/bin"
for shim in plugins/*/shim; do
    plugin=$(basename "$(dirname "$shim")")
    cp "$built/lib${plugin//-/_}.so" "$root/bin"
done
"$built/mirplug" generate header >"$root/include/mirplug.h"
"$built/mirplug" generate man "$root/share/man/man1"
"$built/mirplug" generate completions bash >"$root/share/bash-completion/completions/mirplug"
"$built/mirplug" generate completions zsh >"$root/share/zsh/site-functions/_mirplug"
"$built/mirplug" generate completions fish >"$root/share/fish/vendor_completions.d/mirplug.fish"
cp -r README.md LICENSE docs fixtures/kernels/gfx1100.mir "$root/share/doc/mirplug"

tar --create --gzip --owner=0 --group=0 --file "$root.tar.gz" --directory "$target" "$name"
rm -r "$root"
echo "$root.tar.gz"
