#!/usr/bin/env bash
# Makes the benchmarks' real input in target/corpus, in about a minute, from libclc (the LLVM project's OpenCL
# library) and Sean Barrett's stb. On Debian it needs llvm-22, clang-22, libclc-22 and libstb-dev.
set -euo pipefail
llvm=${MIRPLUG_LLVM_BIN:-/usr/lib/llvm-22/bin}
clc=${LIBCLC:-/usr/lib/clc}
mkdir -p "$(dirname "$0")/../target/corpus"
cd "$(dirname "$0")/../target/corpus"

# Every 32nd function, with its callees.
"$llvm/llvm-nm" --defined-only "$clc/amdgcn-amd-amdhsa.bc" | awk '$2 ~ /^[TW]$/ && ++n % 32 == 0 { print "--func=" $3 }' |
    xargs "$llvm/llvm-extract" --recursive -S -o amdgcn.ll "$clc/amdgcn-amd-amdhsa.bc"
# llc prints `mmra` and cannot read it back.
"$llvm/llc" -O2 -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a -stop-before=si-fold-operands amdgcn.ll -o - |
    sed -E 's/, mmra ![0-9]+//' >fold.mir

# A thousand small modules, in ten folders.
"$llvm/llvm-nm" --defined-only "$clc/amdgcn-amd-amdhsa.bc" | awk '$2 ~ /^[TW]$/ && ++n % 6 == 0 { print "--func=" $3 }' |
    xargs -s 1000000 "$llvm/llvm-extract" --recursive -o sixth.bc "$clc/amdgcn-amd-amdhsa.bc"
"$llvm/llvm-split" -j 1000 sixth.bc -o part
for n in {0..999}; do
    mkdir -p "modules/$((n % 10))"
    "$llvm/opt" -passes=strip-dead-prototypes "part$n" -o "modules/$((n % 10))/$n.bc" && rm "part$n"
done

"$llvm/llvm-dis" "$clc/nvptx64--nvidiacl.bc" -o vectors.ll

printf '#define STB_%s_IMPLEMENTATION\n#include <stb/stb_%s.h>\n' IMAGE image TRUETYPE truetype >stb.c
"$llvm/clang" -O2 --target=x86_64-linux-gnu -S -emit-llvm stb.c -o stb.ll
"$llvm/llc" -O2 -stop-after=finalize-isel stb.ll -o stb-ssa.mir
