// Reads the unwind directives that passes write.
#include "mirror.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/MC/MCDwarf.h"

using namespace llvm;

namespace mirplug {

static std::optional<int64_t> parseArgument(const Mirror &M, StringRef Text) {
  int64_t Number;
  if (!Text.consume_front("$"))
    return Text.getAsInteger(0, Number) ? std::nullopt : std::optional(Number);
  for (unsigned Reg = 1; Reg < M.TRI.getNumRegs(); ++Reg)
    if (Text.equals_insensitive(M.TRI.getName(Reg)) && (Number = M.TRI.getDwarfRegNum(Reg, /*isEH=*/true)) >= 0)
      return Number;
  return std::nullopt;
}

// Form is the directive with `r` for each register and `n` for each number.
static std::optional<MCCFIInstruction> build(StringRef Form, ArrayRef<int64_t> Given) {
  using Cfi = MCCFIInstruction;
  int64_t A = Given.empty() ? 0 : Given[0], B = Given.size() < 2 ? 0 : Given[1];
  if (Form.starts_with("escape n") && !Form.drop_front(strlen("escape")).contains('r'))
    return Cfi::createEscape(nullptr, std::string(Given.begin(), Given.end()));
  const std::pair<StringRef, Cfi> Forms[] = {
      {"same_value r", Cfi::createSameValue(nullptr, A)},
      {"offset rn", Cfi::createOffset(nullptr, A, B)},
      {"rel_offset rn", Cfi::createRelOffset(nullptr, A, B)},
      {"val_offset rn", Cfi::createValOffset(nullptr, A, B)},
      {"def_cfa_register r", Cfi::createDefCfaRegister(nullptr, A)},
      {"def_cfa_offset n", Cfi::cfiDefCfaOffset(nullptr, A)},
      {"adjust_cfa_offset n", Cfi::createAdjustCfaOffset(nullptr, A)},
      {"def_cfa rn", Cfi::cfiDefCfa(nullptr, A, B)},
      {"llvm_def_aspace_cfa rnn",
       Cfi::createLLVMDefAspaceCfa(nullptr, A, B, Given.empty() ? 0 : Given.back(), SMLoc())},
      {"remember_state ", Cfi::createRememberState(nullptr)},
      {"restore r", Cfi::createRestore(nullptr, A)},
      {"restore_state ", Cfi::createRestoreState(nullptr)},
      {"undefined r", Cfi::createUndefined(nullptr, A)},
      {"register rr", Cfi::createRegister(nullptr, A, B)},
      {"window_save ", Cfi::createWindowSave(nullptr)},
      {"negate_ra_sign_state ", Cfi::createNegateRAState(nullptr)},
      {"negate_ra_sign_state_with_pc ", Cfi::createNegateRAStateWithPC(nullptr)}};
  auto Found = find_if(Forms, [&](const auto &Known) { return Known.first == Form; });
  return Found == std::end(Forms) ? std::nullopt : std::optional(Found->second);
}

MachineOperand parseCfi(const Mirror &M, StringRef Text) {
  auto [Directive, Rest] = Text.split(' ');
  std::string Form = Directive.str() + ' ';
  SmallVector<StringRef> Arguments;
  SmallVector<int64_t> Given;
  SplitString(Rest, Arguments, ", ");
  for (StringRef Argument : Arguments) {
    std::optional<int64_t> Number = parseArgument(M, Argument);
    Form += !Number ? '?' : Argument[0] == '$' ? 'r' : 'n';
    Given.push_back(Number.value_or(0));
  }
  std::optional<MCCFIInstruction> Built = StringRef(Form).contains('?') ? std::nullopt : build(Form, Given);
  if (!Built)
    M.refuse("made the CFI directive `" + Text + "`, which does not exist");
  return MachineOperand::CreateCFIIndex(M.MF.addFrameInst(*Built));
}

} // namespace mirplug
