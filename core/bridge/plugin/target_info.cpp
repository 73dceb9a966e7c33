// A target's own notes on a function. No header declares them, so its mapping to YAML is the only way to reach them.
#include "mirror.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {
namespace {

using Word = std::conditional_t<LLVM_VERSION_MAJOR >= 22, StringRef, const char *>;

// Takes the place of a YAML printer, and keeps each key and scalar as it is. No path leads into a list, so lists stay
// empty.
struct FieldCollector final : yaml::IO {
  void keep(StringRef Scalar) { Open.back().scalar = Scalar; }

  bool preflightKey(Word Name, bool, bool, bool &UsesDefault, void *&) override {
    UsesDefault = false;
    Open.emplace_back().key = Name;
    return true;
  }
  void postflightKey(void *) override {
    wire::TargetField Whole = Open.pop_back_val();
    Open.back().entries.push_back(std::move(Whole));
  }
  void scalarString(StringRef &Text, yaml::QuotingType) override { keep(Text); }
  void blockScalarString(StringRef &Text) override { keep(Text); }
  bool matchEnumScalar(Word Name, bool IsIt) override {
    if (IsIt && !std::exchange(HasMatched, true))
      keep(Name);
    return false;
  }
  void beginEnumScalar() override { HasMatched = false; }
  bool matchEnumFallback() override { return !std::exchange(HasMatched, true); }

  bool outputting() const override { return true; }
  unsigned beginSequence() override { return 0; }
  bool preflightElement(unsigned, void *&) override { return false; }
  void postflightElement(void *) override {}
  void endSequence() override {}
  bool canElideEmptySequence() override { return true; }
  unsigned beginFlowSequence() override { return 0; }
  bool preflightFlowElement(unsigned, void *&) override { return false; }
  void postflightFlowElement(void *) override {}
  void endFlowSequence() override {}
  bool mapTag(StringRef, bool Default) override { return Default; }
  void beginMapping() override {}
  void endMapping() override {}
  std::vector<StringRef> keys() override { return {}; }
  void beginFlowMapping() override {}
  void endFlowMapping() override {}
  void endEnumScalar() override {}
  bool beginBitSetScalar(bool &) override { return false; }
  bool bitSetMatch(Word, bool) override { return false; }
  void endBitSetScalar() override {}
  void scalarTag(std::string &) override {}
  yaml::NodeKind getNodeKind() override { return yaml::NodeKind::Scalar; }
  void setError(const Twine &) override {}
  std::error_code error() override { return {}; }

  // The field that is being filled, after those that it lies in.
  SmallVector<wire::TargetField, 4> Open = SmallVector<wire::TargetField, 4>(1);
  bool HasMatched = false;
};

} // namespace

std::vector<wire::TargetField> exportTargetInfo(const MachineFunction &MF) {
  FieldCollector Collector;
  if (std::unique_ptr<yaml::MachineFunctionInfo> Info{MF.getTarget().convertFuncInfoToYAML(MF)})
    Info->mappingImpl(Collector);
  return std::move(Collector.Open.front().entries);
}

} // namespace mirplug
