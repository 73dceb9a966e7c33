// A target's own notes on a function. No header declares them, so its mapping to YAML is the only way to reach them.
#include "mirror.h"

#include "llvm/CodeGen/MIRYamlMapping.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace mirplug {
namespace {

using Word = std::conditional_t<LLVM_VERSION_MAJOR >= 22, StringRef, const char *>;

enum Mark : uint32_t { End, Key, Scalar };

// Takes the place of a YAML printer, and sends each key and scalar as it is. No path leads into a list, so lists go
// empty.
struct FieldSender final : yaml::IO {
  explicit FieldSender(Writer &Out) : Out(Out) {}

  void send(Mark What, StringRef Text) {
    Out.put32(What);
    Out.putText(Text);
  }

  bool preflightKey(Word Name, bool, bool, bool &UsesDefault, void *&) override {
    UsesDefault = false;
    send(Key, Name);
    return true;
  }
  void postflightKey(void *) override { Out.put32(End); }
  void scalarString(StringRef &Text, yaml::QuotingType) override { send(Scalar, Text); }
  void blockScalarString(StringRef &Text) override { send(Scalar, Text); }
  bool matchEnumScalar(Word Name, bool IsIt) override {
    if (IsIt && !std::exchange(HasMatched, true))
      send(Scalar, Name);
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

  Writer &Out;
  bool HasMatched = false;
};

} // namespace

void putTargetInfo(Writer &Out, const MachineFunction &MF) {
  FieldSender Sender(Out);
  if (std::unique_ptr<yaml::MachineFunctionInfo> Info{MF.getTarget().convertFuncInfoToYAML(MF)})
    Info->mappingImpl(Sender);
  Out.put32(End);
}

} // namespace mirplug
