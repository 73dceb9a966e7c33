// The values that each immediate operand can take: those that come back from its encoding as they went in.
#include "coder.h"

#include <numeric>
#include <set>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace {

struct Range {
  uint32_t Opcode;
  uint16_t Operand;
  uint16_t Step;
  int64_t Least;
  int64_t Most;
};

// Every small number, since those stand for shifts and conditions, and the neighbourhood of each power of two.
std::vector<int64_t> probes(int64_t Dense) {
  std::vector<int64_t> All;
  for (int64_t Small = -Dense / 4; Small <= Dense; ++Small)
    All.push_back(Small);
  for (unsigned Bits = 2; Bits <= 33; ++Bits)
    for (int64_t Value : {-(1ll << Bits), 1ll << Bits, (1ll << Bits) - 1, (1ll << Bits) - 2, (1ll << Bits) - 4})
      All.push_back(Value);
  return All;
}

std::optional<Range> probe(const Coder &Code, MCInst Inst, unsigned Index, int64_t Dense) {
  Range Found{Inst.getOpcode(), uint16_t(Index), 0, INT64_MAX, INT64_MIN};
  int64_t Step = 0;
  std::set<SmallVector<char, 16>> Seen;
  for (int64_t Value : probes(Dense)) {
    Inst.getOperand(Index).setImm(Value);
    std::optional<MCInst> Read = Code.roundTrip(Inst);
    if (Read && Read->getOperand(Index).isImm() && Read->getOperand(Index).getImm() == Value) {
      Found.Least = std::min(Found.Least, Value), Found.Most = std::max(Found.Most, Value), Step = std::gcd(Step, Value);
      Seen.insert(Code.encode(Inst));
    }
  }
  if (Found.Least >= Found.Most || Found.Most > UINT32_MAX || Step > UINT16_MAX)
    return std::nullopt;
  Found.Step = Step;
  // A value at either end may come back under a name of its own, as `hint 0` does as `nop`.
  auto IsOwnName = [&](int64_t Value) {
    Inst.getOperand(Index).setImm(Value);
    std::optional<MCInst> Read = Code.roundTrip(Inst);
    return Value >= 0 && (!Read || Read->getOpcode() != Inst.getOpcode()) && Seen.insert(Code.encode(Inst)).second;
  };
  if (IsOwnName(Found.Least - Step))
    Found.Least -= Step;
  if (!isPowerOf2_64(Found.Most + Step) && Found.Most < Dense && IsOwnName(Found.Most + Step))
    Found.Most += Step;
  // The probes are sparse up here, and a range that is too narrow would refuse sound code.
  if (Found.Most >= Dense)
    Found.Most = NextPowerOf2(Found.Most) - Step;
  return Found;
}

// x86 takes a field that fills its operation's width as signed or not. One that it extends must be signed.
void allowEitherSign(const Machine &M, Range &Field) {
  auto Flags = [&](StringRef Name) { return M.instructions().get(M.opcodeNamed(Name)).TSFlags; };
  uint64_t Own = M.instructions().get(Field.Opcode).TSFlags;
  unsigned Bits = Log2_64_Ceil(Field.Most - Field.Least + 1), Width = Bits;
  for (auto [Size, Name, Other] : {std::tuple(16, "ADD16rr", "ADD32rr"), {32, "ADD32rr", "ADD16rr"},
                                   {64, "ADD64rr", "ADD8rr"}})
    if (Own & Flags(Name) & ~Flags(Other))
      Width = Size;
  if (Bits % 8 == 0 && (Field.Least == 0 || Bits == Width))
    Field.Least = minIntN(Bits), Field.Most = maxUIntN(Bits);
}

// Shared with a child process, so that an encoder's crash loses one opcode and no more.
struct Progress {
  unsigned NextOpcode;
  unsigned Count;
  Range Ranges[1 << 17];
};

void probeOpcode(const Machine &M, const Coder &Code, const MCInstrDesc &Desc, Progress &Out) {
  std::optional<unsigned> Address = x86Address(M, Desc.Opcode);
  // The immediates that are not being probed need a value that they can take.
  constexpr int64_t Fills[] = {0, 1, 8, 16};
  auto *Fill = find_if(Fills, [&](int64_t Value) { return Code.roundTrip(Code.sample(Desc.Opcode, Value)); });
  for (auto [Index, Operand] : enumerate(Desc.operands())) {
    bool IsPlace = Operand.OperandType == MCOI::OPERAND_PCREL || Operand.OperandType == MCOI::OPERAND_MEMORY;
    if (Fill == std::end(Fills) || M.classOf(Operand) || IsPlace || (Address && Index - *Address < 5))
      continue;
    std::optional<Range> Found = probe(Code, Code.sample(Desc.Opcode, *Fill), Index, M.triple().isX86() ? 16 : 512);
    if (Found && M.triple().isX86())
      allowEitherSign(M, *Found);
    if (Found && Out.Count < std::size(Out.Ranges))
      Out.Ranges[Out.Count++] = *Found;
  }
}

[[noreturn]] void probeTheRest(const Machine &M, const Coder &Code, Progress &Out) {
  rlimit NoCore{0, 0};
  setrlimit(RLIMIT_CORE, &NoCore);
  close(STDOUT_FILENO), close(STDERR_FILENO);
  while (Out.NextOpcode < M.instructions().getNumOpcodes())
    if (const MCInstrDesc &Desc = M.instructions().get(Out.NextOpcode++); !Desc.isPseudo())
      probeOpcode(M, Code, Desc, Out);
  _exit(0);
}

} // namespace

void describeImmediates(Image &Out, const Machine &M) {
  Coder Code(M);
  void *Room = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  require(Room != MAP_FAILED, "there is memory");
  Progress &Shared = *static_cast<Progress *>(Room);
  for (Shared.NextOpcode = TargetOpcode::GENERIC_OP_END + 1; Shared.NextOpcode < M.instructions().getNumOpcodes();) {
    pid_t Child = fork();
    if (Child == 0)
      probeTheRest(M, Code, Shared);
    require(Child > 0 && waitpid(Child, nullptr, 0) == Child, "it can start a process");
  }
  Out.add("ranges", std::vector(Shared.Ranges, Shared.Ranges + Shared.Count));
}
