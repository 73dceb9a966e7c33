// What LLVM makes of triples. core/target/src/triple.rs reads it.
#pragma once

#include "image.h"

void describeTriples(Image &Out);
