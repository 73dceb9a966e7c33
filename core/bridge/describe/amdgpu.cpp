// AMDGPU's operand names, operand types and flag bits are bare numbers that move between releases.
// Each gets its name from one well-known opcode, and is then checked on another.
#include "amdgpu_api.h"
#include "describe.h"

#include "llvm/ADT/StringMap.h"

#if LLVM_HAS_AMDGPU_TARGET

using namespace llvm;

namespace {

struct Place {
  const char *Opcode;
  unsigned Operand;
};

struct Landmark {
  const char *Name;
  Place Source;
  Place Check;
  // An older LLVM lacks these places, and what they would have named stays unnamed.
  unsigned Since = 0;
};

constexpr Landmark OperandNames[] = {
    {"vdst", {"V_ADD_F32_e64", 0}, {"DS_READ_B32", 0}},
    {"sdst", {"S_ADD_U32", 0}, {"V_ADD_CO_U32_e64", 1}},
    {"src0", {"V_ADD_F32_e64", 2}, {"S_ADD_U32", 1}},
    {"src1", {"V_ADD_F32_e64", 4}, {"S_ADD_U32", 2}},
    {"src2", {"V_FMA_F32_e64", 6}, {"V_ADD3_U32_e64", 3}},
    {"src0_modifiers", {"V_ADD_F32_e64", 1}, {"V_PK_ADD_F16", 1}},
    {"src1_modifiers", {"V_ADD_F32_e64", 3}, {"V_PK_ADD_F16", 3}},
    {"src2_modifiers", {"V_FMA_F32_e64", 5}, {"V_PK_FMA_F16", 5}},
    {"clamp", {"V_ADD_F32_e64", 5}, {"V_ADD_CO_U32_e64", 4}},
    {"omod", {"V_ADD_F32_e64", 6}, {"V_FMA_F32_e64", 8}},
    {"op_sel", {"V_PK_ADD_F16", 6}, {"V_PK_FMA_F16", 8}},
    {"op_sel_hi", {"V_PK_ADD_F16", 7}, {"V_PK_FMA_F16", 9}},
    {"imm", {"V_FMAAK_F32", 3}, {"V_FMAMK_F32", 2}},
    {"simm16", {"S_MOVK_I32", 1}, {"S_ADDK_I32", 2}},
    {"vdata", {"BUFFER_STORE_DWORD_OFFEN", 0}, {"GLOBAL_STORE_DWORD", 1}},
    {"vaddr", {"BUFFER_STORE_DWORD_OFFEN", 1}, {"GLOBAL_STORE_DWORD", 0}},
    {"srsrc", {"BUFFER_STORE_DWORD_OFFEN", 2}, {"BUFFER_LOAD_DWORD_OFFSET", 1}},
    {"soffset", {"BUFFER_STORE_DWORD_OFFEN", 3}, {"BUFFER_LOAD_DWORD_OFFSET", 2}},
    {"offset", {"BUFFER_STORE_DWORD_OFFEN", 4}, {"GLOBAL_STORE_DWORD", 2}},
    {"cpol", {"BUFFER_STORE_DWORD_OFFEN", 5}, {"GLOBAL_STORE_DWORD", 3}},
    {"saddr", {"GLOBAL_LOAD_DWORD_SADDR", 1}, {"SCRATCH_LOAD_DWORD_SADDR", 1}},
    {"sbase", {"S_LOAD_DWORD_IMM", 1}, {"S_BUFFER_LOAD_DWORD_IMM", 1}},
    {"addr", {"DS_WRITE_B32", 0}, {"DS_READ_B32", 1}},
    {"data0", {"DS_WRITE_B32", 1}, {"DS_WRITE2_B32", 1}},
    {"data1", {"DS_WRITE2_B32", 2}, {"DS_CMPST_RTN_B32", 3}},
};

// `src` takes a register, an inline constant or a literal; `inline` takes no literal; `splat` is
// an accumulator whose inline constant fills every element; `literal` takes nothing else.
constexpr Landmark OperandTypes[] = {
    {"src.i16", {"V_ADD_U16_e64", 1}, {"V_CMP_EQ_I16_t16_e64", 2}},
    {"src.i32", {"S_ADD_U32", 1}, {"V_ADD3_U32_e64", 3}},
    {"src.i64", {"S_AND_B64", 1}, {"V_CMP_LE_I64_e64", 1}},
    {"src.f16", {"V_ADD_F16_e64", 2}, {"S_ADD_F16", 1}},
    {"src.bf16", {"V_CVT_F32_BF16_e32", 1}, {"V_TANH_BF16_t16_e32", 1}, 21},
    {"src.f32", {"V_ADD_F32_e64", 2}, {"V_TRUNC_F32_e64", 2}},
    {"src.f64", {"V_ADD_F64_e64", 2}, {"V_TRUNC_F64_e64", 2}},
    {"src.v2i16", {"V_PK_ADD_U16", 2}, {"V_DOT2_I32_I16", 2}},
    {"src.v2f16", {"V_PK_ADD_F16", 2}, {"V_PK_FMA_F16", 6}},
    {"src.v2bf16", {"V_DOT2_F32_BF16", 2}, {"V_DOT2_F32_BF16", 4}},
    {"src.v2i32", {"V_PK_MOV_B32", 2}, {"V_PK_MOV_B32", 4}},
    {"src.v2f32", {"V_PK_ADD_F32", 2}, {"V_PK_FMA_F32", 6}},
    {"inline.i16", {"V_ADD_U16_e64_dpp", 3}, {"V_CMPX_GT_I16_sdwa", 4}},
    {"inline.i32", {"V_READLANE_B32", 2}, {"BUFFER_STORE_DWORD_OFFEN", 3}},
    {"inline.f16", {"V_FMA_MIX_F32", 2}, {"V_CMP_LT_F16_sdwa", 2}},
    {"inline.f32", {"V_ADD_F32_e64_dpp", 5}, {"V_CMPX_EQ_F32_sdwa", 4}},
    {"splat.i32", {"V_MFMA_I32_4X4X4I8_e64", 3}, {"V_MFMA_I32_16X16X4I8_e64", 3}},
    {"splat.f32", {"V_MFMA_F32_16X16X1F32_e64", 3}, {"V_MFMA_F32_4X4X1F32_e64", 3}},
    {"splat.f64", {"V_MFMA_F64_16X16X4F64_e64", 3}, {"V_MFMA_F64_4X4X4F64_e64", 3}},
    {"literal.16", {"V_FMAAK_F16", 3}, {"V_MADMK_F16", 2}},
    {"literal.32", {"V_FMAAK_F32", 3}, {"S_FMAMK_F32", 2}},
    {"literal.64", {"V_FMAAK_F64", 3}, {"V_FMAMK_F64", 2}, 21},
    {"modifiers", {"V_ADD_F32_e64", 1}, {"V_PK_ADD_F16", 3}},
};

// The one flag bit that all of With have and none of Without.
struct Flag {
  const char *Name;
  std::vector<const char *> With, Without;
};

const Flag Flags[] = {
    {"SALU", {"S_ADD_U32", "S_MOV_B32", "S_CMP_EQ_U32"}, {"V_MOV_B32_e32"}},
    {"VALU", {"V_MOV_B32_e32", "V_ADD_F32_e64", "V_AND_B32_e32"}, {"S_MOV_B32"}},
    {"SOP1", {"S_MOV_B32"}, {"S_ADD_U32"}},
    {"SOP2", {"S_ADD_U32"}, {"S_MOV_B32"}},
    {"SOPC", {"S_CMP_EQ_U32"}, {"S_MOV_B32"}},
    {"SOPK", {"S_MOVK_I32"}, {"S_MOV_B32", "S_NOP"}},
    {"VOP1", {"V_MOV_B32_e32"}, {"V_AND_B32_e32"}},
    {"VOP2", {"V_AND_B32_e32"}, {"V_MOV_B32_e32"}},
    {"VOPC", {"V_CMP_EQ_U32_e32"}, {"V_MOV_B32_e32"}},
    {"VOP3", {"V_AND_B32_e64", "V_ADD_F32_e64"}, {"V_AND_B32_e32"}},
    {"VOP3P", {"V_PK_ADD_F16", "V_FMA_MIX_F32"}, {"V_ADD_F16_e64", "V_FMA_F16_gfx9_e64"}},
    {"SDWA", {"V_AND_B32_sdwa", "V_ADD_F32_sdwa"}, {"V_AND_B32_e32", "V_AND_B32_e64"}},
    {"DPP", {"V_MOV_B32_dpp", "V_ADD_F32_dpp"}, {"V_MOV_B32_e32"}},
    {"TRANS", {"V_RCP_F32_e32"}, {"V_TRUNC_F32_e32"}},
    {"MUBUF", {"BUFFER_LOAD_DWORD_OFFEN"}, {"TBUFFER_LOAD_FORMAT_X_OFFEN", "GLOBAL_LOAD_DWORD"}},
    {"MTBUF", {"TBUFFER_LOAD_FORMAT_X_OFFEN"}, {"BUFFER_LOAD_DWORD_OFFEN"}},
    {"SMRD", {"S_LOAD_DWORD_IMM"}, {"DS_READ_B32", "FLAT_LOAD_DWORD"}},
    {"FLAT", {"FLAT_LOAD_DWORD", "GLOBAL_LOAD_DWORD"}, {"BUFFER_LOAD_DWORD_OFFEN"}},
    {"FlatScratch", {"SCRATCH_LOAD_DWORD"}, {"GLOBAL_LOAD_DWORD"}},
    {"DS", {"DS_READ_B32"}, {"S_LOAD_DWORD_IMM", "FLAT_LOAD_DWORD", "S_NOP"}},
    {"IsPacked", {"V_PK_ADD_F16", "V_PK_ADD_U16"}, {"V_FMA_MIX_F32", "V_MAD_MIXHI_F16", "V_MAD_MIXLO_F16"}},
    {"IsMAI", {"V_MFMA_F32_4X4X1F32_e64", "V_ACCVGPR_READ_B32_e64"}, {"V_PK_ADD_F16"}},
    {"IsDOT", {"V_DOT2_F32_F16", "V_DOT4C_I32_I8_e32"}, {"V_PK_ADD_F16", "V_FMA_F32_e64"}},
    {"IsWMMA", {"V_WMMA_F32_16X16X16_F16_twoaddr_w32"}, {"V_SWMMAC_F32_16X16X32_F16_w32_twoaddr", "V_PK_ADD_F16"}},
    {"IsSWMMAC", {"V_SWMMAC_F32_16X16X32_F16_w32_twoaddr"}, {"V_WMMA_F32_16X16X16_F16_twoaddr_w32", "V_PK_ADD_F16"}},
    {"FPClamp", {"V_ADD_F32_e64", "V_PK_ADD_F16"}, {"V_ADD_U32_e64", "V_PK_ADD_U16"}},
};

class Calibration {
public:
  explicit Calibration(const Machine &M) : M(M), Info(M.instructions()) {}

  // Names the numbers that Read finds at the landmarks.
  template <typename Reader> std::map<unsigned, std::string> name(ArrayRef<Landmark> Landmarks, Reader Read) const {
    std::map<unsigned, std::string> Names;
    for (const Landmark &Mark : Landmarks) {
      if (Mark.Since > LLVM_VERSION_MAJOR)
        continue;
      unsigned Number = Read(desc(Mark.Source.Opcode), Mark.Source.Operand);
      require(Number == Read(desc(Mark.Check.Opcode), Mark.Check.Operand), Twine("the places of ") + Mark.Name + " agree");
      require(Names.try_emplace(Number, Mark.Name).second, Twine(Mark.Name) + " has a number of its own");
    }
    return Names;
  }

  uint64_t bitOf(const Flag &Wanted) const {
    uint64_t Bits = ~0ull;
    for (const char *Opcode : Wanted.With)
      Bits &= desc(Opcode).TSFlags;
    for (const char *Opcode : Wanted.Without)
      Bits &= ~desc(Opcode).TSFlags;
    require(has_single_bit(Bits), Twine("one flag bit is ") + Wanted.Name + ", not 0x" + Twine::utohexstr(Bits));
    return Bits;
  }

  template <typename Test> BitVector opcodesWhere(Test Holds) const {
    BitVector Set(Info.getNumOpcodes());
    for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Set.size(); ++Opcode)
      Set[Opcode] = Holds(Opcode);
    return Set;
  }

  template <typename Lookup> std::vector<OpcodePair> relation(Lookup Related) const {
    std::vector<OpcodePair> Pairs;
    for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Info.getNumOpcodes(); ++Opcode)
      if (int Other = Related(Opcode); Other >= 0 && Other != UINT16_MAX)
        Pairs.push_back({Opcode, uint32_t(Other)});
    return Pairs;
  }

private:
  const MCInstrDesc &desc(const char *Name) const { return Info.get(M.opcodeNamed(Name)); }

  const Machine &M;
  const TargetInstrInfo &Info;
};

int operandNamed(unsigned Opcode, unsigned Name) {
  return AMDGPU::getNamedOperandIdx(Opcode, static_cast<AMDGPU::OpName>(Name));
}

// Nothing tells how many names there are, but a landmark has one, so the search ends before they do.
unsigned nameNumber(const MCInstrDesc &Desc, unsigned Operand) {
  unsigned Name = 0;
  while (operandNamed(Desc.Opcode, Name) != int(Operand))
    require(++Name <= UINT8_MAX, "landmarks have names");
  return Name;
}

unsigned typeNumber(const MCInstrDesc &Desc, unsigned Operand) {
  unsigned Type = Desc.operands()[Operand].OperandType;
  require(Type >= MCOI::OPERAND_FIRST_TARGET, "landmarks have AMDGPU's own types");
  return Type;
}

void nameOperands(Facts &Known, const TargetInstrInfo &Info, const Calibration &Scale) {
  auto Names = Scale.name(OperandNames, nameNumber);
  for (unsigned Opcode = TargetOpcode::GENERIC_OP_END + 1; Opcode < Info.getNumOpcodes(); ++Opcode)
    for (const auto &[Number, Name] : Names)
      if (int Operand = operandNamed(Opcode, Number); Operand >= 0)
        Known.OperandNames[{Opcode, Operand}] = Name;

  Known.OperandTypes = Scale.name(OperandTypes, typeNumber);
  for (unsigned Type = MCOI::OPERAND_FIRST_TARGET; Type <= UINT8_MAX; ++Type)
    Known.OperandTypes.try_emplace(Type, "other");
}

void nameClassTraits(Facts &Known, const TargetRegisterInfo &Info) {
  StringMap<uint8_t> FlagsOf;
  for (const TargetRegisterClass *Class : Info.regclasses())
    FlagsOf[Info.getRegClassName(Class)] = Class->TSFlags;
  uint8_t Shared = FlagsOf["SGPR_32"] & FlagsOf["VGPR_32"];
  for (std::string Bank : {"SGPR", "VGPR", "AGPR"}) {
    uint8_t Bit = FlagsOf[Bank + "_32"] & ~Shared;
    require(has_single_bit(Bit), "one class flag is " + Bank);
    BitVector &Classes = Known.ClassTraits[Bank] = BitVector(Info.getNumRegClasses() + 1);
    for (const TargetRegisterClass *Class : Info.regclasses())
      Classes[Class->getID() + 1] = Class->TSFlags & Bit;
  }
}

void addCpuTraits(Facts &Known, const Machine &M, const Calibration &Scale) {
  const auto &Info = reinterpret_cast<const SIInstrInfo &>(M.instructions());
  const auto &Subtarget = reinterpret_cast<const GCNSubtarget &>(M.subtarget());
  auto Add = [&](const char *Name, auto Holds) { Known.OpcodeTraits[Name].push_back(Scale.opcodesWhere(Holds)); };
  Add("Encodable", [&](unsigned Opcode) { return Info.pseudoToMCOpcode(Opcode) >= 0; });
  Add("TwoScalarReads", [&](unsigned Opcode) { return Subtarget.getConstantBusLimit(Opcode) >= 2; });
  Add("ZeroesHigh16", [&](unsigned Opcode) { return Subtarget.zeroesHigh16BitsOfDest(Opcode); });
#if LLVM_VERSION_MAJOR >= 22
  Add("PackedFP32", AMDGPU::isPackedFP32Inst);
#else
  Add("PackedFP32", [&](unsigned Opcode) {
    StringRef Name = M.instructions().getName(Opcode);
    return Name == "V_PK_ADD_F32" || Name == "V_PK_MUL_F32" || Name == "V_PK_FMA_F32";
  });
#endif
  // LLVM answers for any opcode, commutable or not, and gives none where this CPU lacks the reverse.
  Add("Swappable", [&](unsigned Opcode) {
    return M.instructions().get(Opcode).isCommutable() && Info.commuteOpcode(Opcode) >= 0;
  });
}

} // namespace

Facts amdgpuFacts(const std::string &Triple, const std::vector<std::string> &Cpus) {
  Machine M(Triple, "");
  const TargetInstrInfo &Info = M.instructions();
  Calibration Scale(M.indexNames());
  Facts Known;
  nameOperands(Known, Info, Scale);
  nameClassTraits(Known, M.registers());
  for (const Flag &Wanted : Flags) {
    uint64_t Bit = Scale.bitOf(Wanted);
    Known.OpcodeTraits[Wanted.Name].assign(
        Cpus.size(), Scale.opcodesWhere([&](unsigned Opcode) { return Info.get(Opcode).TSFlags & Bit; }));
  }
  for (const std::string &Cpu : Cpus)
    addCpuTraits(Known, Machine(Triple, Cpu), Scale);
  Known.Relations["reversed"] = Scale.relation(
      [](unsigned Opcode) { return std::max(AMDGPU::getCommuteRev(Opcode), AMDGPU::getCommuteOrig(Opcode)); });
  Known.Relations["e32"] = Scale.relation(AMDGPU::getVOPe32);
  Known.Relations["untied-mfma"] = Scale.relation(AMDGPU::getMFMAEarlyClobberOp);
  Known.Relations["scalar-scratch"] = Scale.relation(AMDGPU::getFlatScratchInstSSfromSV);
  Known.ExclusiveFeatures = {"wavefrontsize16", "wavefrontsize32", "wavefrontsize64"};
  return Known;
}

#endif
