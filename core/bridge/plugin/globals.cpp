// Adds the globals that passes have made.
#include "mirror.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace mirplug {

static Constant *takeField(Reader &In, Module &Module) {
  LLVMContext &Context = Module.getContext();
  MpFieldKind Kind = In.take32();
  uint64_t Size = In.take64(), Value = In.take64();
  StringRef Bytes = In.takeText();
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

static GlobalValue::LinkageTypes toLlvm(MpLinkage Linkage) {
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

void addGlobals(Reader &In, Module &Module, bool IsTooLate) {
  In.each([&] {
    StringRef Name = In.takeText(), Section = In.takeText();
    uint32_t Alignment = In.take32(), AddressSpace = In.take32(), Linkage = In.take32(), Flags = In.take32();
    SmallVector<Constant *> Fields;
    In.each([&] { Fields.push_back(takeField(In, Module)); });
    if (Module.getNamedValue(Name) && Linkage == MP_LINKAGE_DECLARATION)
      return;
    if (Module.getNamedValue(Name))
      fail("a pass added the global `" + Name + "`, but the module has that name");
    if (IsTooLate)
      fail("this target writes its globals first, so a pass must add `" + Name + "` in `begin_module`");
    Constant *Value = Fields.empty() ? nullptr : ConstantStruct::getAnon(Fields, /*Packed=*/true);
    auto *Global = new GlobalVariable(Module, Value ? Value->getType() : Type::getInt8Ty(Module.getContext()),
                                      Flags & MP_GLOBAL_FLAGS_CONSTANT, toLlvm(Linkage), Value, Name, nullptr,
                                      GlobalValue::NotThreadLocal, AddressSpace);
    Global->setSection(Section);
    Global->setAlignment(Align(Alignment));
    if (Flags & MP_GLOBAL_FLAGS_HIDDEN)
      Global->setVisibility(GlobalValue::HiddenVisibility);
  });
}

} // namespace mirplug
