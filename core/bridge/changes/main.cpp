// changes LIBLLVM_22 LIBLLVM_23: writes core/text/src/mir/file/changes.txt to standard output.
//
// The tables are read by their layouts, so that a clang package is enough: it has the library, and no headers.
#include <dlfcn.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace {

using Address = const char *;

void require(bool Holds, const char *What) {
  if (!Holds) {
    std::cerr << "changes: expected that " << What << "\n";
    std::exit(1);
  }
}

template <typename T> T at(Address Base, std::ptrdiff_t Offset) {
  T Value;
  std::memcpy(&Value, Base + Offset, sizeof Value);
  return Value;
}

// What differs between the two versions' MCInstrDesc and MCRegisterClass.
struct Layout {
  int OpcodeBytes, ClassBytes, ClassName;
};
constexpr Layout Llvm22 = {2, 32, 16}, Llvm23 = {4, 64, 8};

// Bits of MCID::Flag.
constexpr uint64_t Variadic = 1 << 1, Pseudo = 1 << 3;
constexpr uint64_t ControlFlow = 1 << 5 | 0x1F << 7; // Return, and Call to IndirectBranch.
// MayLoad to MayRaiseFPException, NotDuplicable, UnmodeledSideEffects and Convergent.
constexpr uint64_t Effects = 7 << 19 | 3 << 23 | uint64_t(1) << 36;

struct Opcode {
  uint64_t Flags;
  // The counts of results and operands, and for each operand whether it has a class, and its tie.
  std::vector<unsigned> Shape;
  // Empty where there is no class, or the hardware mode picks it.
  std::vector<std::string> Classes;
  std::set<std::string> Implicit;
};

struct BackEnd {
  std::map<std::string, Opcode> Opcodes;
  std::vector<std::string> Classes;
};

BackEnd read(void *Library, Layout Records, const std::string &Name, const char *Triple) {
  auto find = [&](const std::string &Symbol) {
    void *Found = dlsym(Library, Symbol.c_str());
    require(Found, "each library has the five targets");
    return Found;
  };
  for (const char *Part : {"TargetInfo", "TargetMC"})
    reinterpret_cast<void (*)()>(find("LLVMInitialize" + Name + Part))();
  Address Target = nullptr, Error = nullptr;
  reinterpret_cast<int (*)(const char *, Address *, Address *)>(find("LLVMGetTargetFromTriple"))(Triple, &Target, &Error);
  require(Target, "each triple has a target");
  const char EmptyTriple[256] = {};
  Address Instructions = at<Address (*)()>(Target, 64)(), Registers = at<Address (*)(Address)>(Target, 80)(EmptyTriple);

  BackEnd Found;
  for (unsigned Class = 0; Class < at<uint32_t>(Registers, 40); ++Class)
    Found.Classes.push_back(at<Address>(Registers, 80) +
                            at<uint32_t>(at<Address>(Registers, 32), Class * Records.ClassBytes + Records.ClassName));
  for (std::ptrdiff_t Number = 0; Number < at<uint32_t>(Instructions, 40); ++Number) {
    // Records lie in descending order, and the pools of operands and of implicit registers follow them.
    Address Pools = at<Address>(Instructions, 0) + 32, Record = Pools - 32 * (Number + 1);
    Address Fields = Record + Records.OpcodeBytes;
    require(at<uint16_t>(Record, 0) == uint16_t(Number), "the libraries are those of LLVM 22 and 23");
    Opcode Read = {at<uint64_t>(Record, 16), {at<uint8_t>(Fields, 2), at<uint16_t>(Fields, 0)}, {}, {}};
    for (unsigned Index = 0; Index < at<uint16_t>(Fields, 0); ++Index) {
      Address Operand = Pools + 6 * (at<uint16_t>(Fields, 8) + Index);
      int Class = at<int16_t>(Operand, 0);
      Read.Shape.insert(Read.Shape.end(), {Class >= 0, at<uint16_t>(Operand, 4)});
      Read.Classes.push_back(Class < 0 || at<uint8_t>(Operand, 2) & 1 ? "" : Found.Classes.at(Class));
    }
    unsigned Uses = at<uint8_t>(Fields, 6), Defs = at<uint8_t>(Fields, 7);
    for (unsigned Index = 0; Index < Uses + Defs; ++Index) {
      unsigned Register = at<uint16_t>(Pools, 2 * (at<uint16_t>(Fields, 10) + Index));
      Address Spelling = at<Address>(Registers, 72) + at<uint32_t>(at<Address>(Registers, 8), 24 * Register);
      Read.Implicit.insert(std::string(Index < Uses ? "use " : "def ") + Spelling);
    }
    Found.Opcodes[at<Address>(Instructions, 16) + at<uint32_t>(at<Address>(Instructions, 8), 4 * Number)] = Read;
  }
  return Found;
}

bool differInForm(const Opcode &Old, const Opcode &New) {
  if (Old.Shape != New.Shape || Old.Implicit != New.Implicit || (Old.Flags ^ New.Flags) & (ControlFlow | Variadic))
    return true;
  for (size_t Index = 0; Index < Old.Classes.size() && !(Old.Flags & ControlFlow); ++Index)
    if (!Old.Classes[Index].empty() && !New.Classes[Index].empty() && Old.Classes[Index] != New.Classes[Index])
      return true;
  return false;
}

void print(const char *Heading, const std::set<std::string> &Names) {
  std::string Line;
  for (const std::string &Name : Names) {
    if (!Line.empty() && Line.size() + Name.size() >= 120)
      std::cout << Line << "\n", Line.clear();
    Line += (Line.empty() ? Heading : "") + (" " + Name);
  }
  std::cout << Line << (Line.empty() ? "" : "\n");
}

} // namespace

int main(int Count, char **Arguments) {
  require(Count == 3, "the arguments are LLVM 22's libLLVM and LLVM 23's");
  void *OldLibrary = dlopen(Arguments[1], RTLD_NOW), *NewLibrary = dlopen(Arguments[2], RTLD_NOW);
  require(OldLibrary && NewLibrary, "both libraries load");
  std::cout << "# What LLVM 23 has otherwise than LLVM 22. core/bridge/changes writes this file.\n";
  const char *BackEnds[][2] = {
      {"X86", "x86_64"}, {"AArch64", "aarch64"}, {"RISCV", "riscv64"}, {"AMDGPU", "amdgcn"}, {"NVPTX", "nvptx64"}};
  for (auto [Name, Triple] : BackEnds) {
    BackEnd Old = read(OldLibrary, Llvm22, Name, Triple), New = read(NewLibrary, Llvm23, Name, Triple);
    std::set<std::string> Forms, Gains, Classes(Old.Classes.begin(), Old.Classes.end());
    for (const auto &[Spelling, Before] : Old.Opcodes) {
      auto After = New.Opcodes.find(Spelling);
      // AMDGPU's other opcodes are the encodings for each generation, which MIR never has.
      if (Triple == std::string("amdgcn") && !(Before.Flags & Pseudo))
        continue;
      // To hide a branch or a call would mislead a pass more than a changed class or effect can.
      if (After == New.Opcodes.end() || differInForm(Before, After->second))
        Forms.insert(Spelling);
      else if (After->second.Flags & ~Before.Flags & Effects && !(Before.Flags & ControlFlow))
        Gains.insert(Spelling);
    }
    for (const std::string &Class : New.Classes)
      Classes.erase(Class);
    std::cout << "# " << Triple << "\n";
    print("form", Forms), print("effects", Gains), print("class", Classes);
  }
}
