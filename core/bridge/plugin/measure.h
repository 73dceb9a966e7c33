// The parts of measuring final code for `mirplug compare`.
#pragma once

#include "encoding.h"

#include "llvm/CodeGen/AsmPrinter.h"

namespace mirplug {

// cycles.cpp
uint64_t estimateCycles(const llvm::MachineFunction &MF);

// resources.cpp: an AMDGPU function's registers, scratch memory and occupancy. They count its callees' too, so they are
// known only at the end of the module.
class GpuResources {
public:
  explicit GpuResources(llvm::AsmPrinter &Printer, llvm::LLVMContext &Context);

  // The function that is being printed, which is the module's `Index`th.
  void begin(const llvm::MachineFunction &MF, size_t Index);
  void addTo(std::vector<wire::FinalFunction> &Functions);

private:
  struct Listener;
  struct Stated {
    size_t Function;
    wire::Figure Figure;
    std::string Expression;
  };
  struct Callable {
    size_t Function;
    std::string SymbolPrefix;
    bool HasAccumulators, MayUseXnack;
  };

  std::optional<uint64_t> evaluate(llvm::StringRef Expression);

  llvm::AsmPrinter &Printer;
  size_t Current = 0;
  // LLVM's remarks cover only kernels.
  std::vector<Stated> Remarks;
  std::vector<Callable> Callables;
};

} // namespace mirplug
