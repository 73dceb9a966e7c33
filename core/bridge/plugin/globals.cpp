// Adds the globals that passes have made.
#include "generator.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/MCSectionMachO.h"
#include "llvm/Support/Error.h"

using namespace llvm;

namespace mirplug {

static Constant *valueOf(const wire::Piece &Piece, Module &Module) {
  LLVMContext &Context = Module.getContext();
  const auto &[Kind, Size, Value, _] = Piece;
  StringRef Bytes = asText(Piece.bytes);
  if (Kind == MP_FIELD_KIND_BYTES)
    return ConstantDataArray::getString(Context, Bytes, /*AddNull=*/false);
  if (Kind == MP_FIELD_KIND_ZEROS)
    return Constant::getNullValue(ArrayType::get(Type::getInt8Ty(Context), Size));
  if (Kind == MP_FIELD_KIND_INTEGER)
    return ConstantInt::get(Context, APInt(Size * 8, Value));
  GlobalValue *Target = Module.getNamedValue(Bytes);
  if (!Target)
    fail("a pass added a global that points to `" + Bytes + "`, which the module does not have");
  return Target;
}

GlobalValue::LinkageTypes toLlvmLinkage(MpLinkage Linkage) {
  switch (Linkage) {
  case MP_LINKAGE_PRIVATE:
    return GlobalValue::PrivateLinkage;
  case MP_LINKAGE_INTERNAL:
    return GlobalValue::InternalLinkage;
  case MP_LINKAGE_WEAK:
    return GlobalValue::WeakAnyLinkage;
  default:
    return GlobalValue::ExternalLinkage;
  }
}

// Mach-O puts each section in a segment, and the printer ends in a fatal error on a name that lacks one.
static std::string sectionFor(const Module &Module, StringRef Global, StringRef Name) {
  if (Name.empty() || !Module.getTargetTriple().isOSBinFormatMachO())
    return Name.str();
  std::string Whole = (Name.contains(',') ? "" : "__DATA,") + Name.str();
  StringRef Segment, Section;
  unsigned Attributes, StubSize;
  bool HasAttributes;
  if (Error Fault = MCSectionMachO::ParseSectionSpecifier(Whole, Segment, Section, Attributes, HasAttributes, StubSize))
    fail("a pass put the global `" + Global + "` in the section `" + Name + "`: " + toString(std::move(Fault)));
  return Whole;
}

void addGlobals(const std::vector<wire::Global> &Globals, Module &Module, bool IsTooLate) {
  for (const auto &[Name, Section, Alignment, AddressSpace, Linkage, Flags, Pieces] : Globals) {
    SmallVector<Constant *> Fields;
    for (const wire::Piece &Piece : Pieces)
      Fields.push_back(valueOf(Piece, Module));
    if (Module.getNamedValue(Name) && Linkage == MP_LINKAGE_DECLARATION)
      continue;
    if (Module.getNamedValue(Name))
      fail("a pass added the global `" + Name + "`, but the module has that name");
    if (IsTooLate)
      fail("this target writes its globals first, so a pass must add `" + Name + "` in `begin_module`");
    Constant *Value = Fields.empty() ? nullptr : ConstantStruct::getAnon(Fields, /*Packed=*/true);
    auto *Global = new GlobalVariable(Module, Value ? Value->getType() : Type::getInt8Ty(Module.getContext()),
                                      Flags & MP_GLOBAL_FLAGS_CONSTANT, toLlvmLinkage(Linkage), Value, Name, nullptr,
                                      GlobalValue::NotThreadLocal, AddressSpace);
    Global->setSection(sectionFor(Module, Name, Section));
    Global->setAlignment(Align(Alignment));
    if (Flags & MP_GLOBAL_FLAGS_HIDDEN)
      Global->setVisibility(GlobalValue::HiddenVisibility);
  }
}

} // namespace mirplug
