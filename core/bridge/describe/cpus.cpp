// Features, CPUs, and the hardware modes that choose some operands' classes.
#include "describe.h"

#include <set>

using namespace llvm;

static BitVector toSet(const FeatureBitset &Features) {
  BitVector Set(Features.size());
  for (unsigned Feature = 0; Feature < Features.size(); ++Feature)
    Set[Feature] = Features[Feature];
  return Set;
}

static unsigned modeOf(MCSubtargetInfo &Probe, const FeatureBitset &Features) {
  Probe.setFeatureBits(Features);
  return Probe.getHwMode(MCSubtargetInfo::HwMode_RegInfo);
}

// LLVM keeps the modes' conditions as code, so find the features that matter by flipping each one.
static std::vector<uint32_t> findModeFeatures(MCSubtargetInfo &Probe, const std::vector<FeatureBitset> &Cpus) {
  std::set<uint32_t> Found;
  for (const FeatureBitset &Cpu : Cpus)
    for (const SubtargetFeatureKV &Feature : Probe.getAllProcessorFeatures())
      if (modeOf(Probe, Cpu) != modeOf(Probe, FeatureBitset(Cpu).flip(Feature.Value)))
        Found.insert(Feature.Value);
  require(Found.size() <= 8, "few features choose the hardware mode");
  return {Found.begin(), Found.end()};
}

// One row for each setting of the deciding features: the class in each operand slot.
static void describeModes(Image &Out, const Machine &M, MCSubtargetInfo &Probe, const std::vector<FeatureBitset> &Cpus,
                          unsigned ModalClasses) {
  std::vector<uint32_t> Deciding = ModalClasses ? findModeFeatures(Probe, Cpus) : std::vector<uint32_t>();
  std::vector<uint16_t> Rows;
  for (unsigned Setting = 0; Setting < 1u << Deciding.size(); ++Setting) {
    FeatureBitset Features;
    for (auto [Bit, Feature] : enumerate(Deciding))
      if (Setting >> Bit & 1)
        Features.set(Feature);
    for (unsigned Slot = 0; Slot <= M.registers().getNumRegClasses(); ++Slot)
      Rows.push_back(Slot);
#if LLVM_VERSION_MAJOR >= 22
    for (unsigned Slot = 0; Slot < ModalClasses; ++Slot)
      Rows.push_back(M.instructions().getRegClassByHwModeTable(modeOf(Probe, Features))[Slot] + 1);
#endif
  }
  Out.add("mode.features", Deciding);
  Out.add("mode.classes", Rows);
}

static void describeFeatures(Image &Out, const MCSubtargetInfo &Probe, const Facts &Known) {
  std::vector<std::string> Names(MAX_SUBTARGET_FEATURES);
  std::vector<uint16_t> Implied(Names.size());
  std::vector<uint32_t> Exclusive;
  for (const SubtargetFeatureKV &Feature : Probe.getAllProcessorFeatures()) {
    Names[Feature.Value] = Feature.Key;
    Implied[Feature.Value] = Out.addSet(toSet(Feature.Implies.getAsBitset()));
    if (is_contained(Known.ExclusiveFeatures, Feature.Key))
      Exclusive.push_back(Feature.Value);
  }
  Out.addNames("feature", Names);
  Out.add("feature.implies", Implied);
  Out.add("feature.exclusive", Exclusive);
}

void describeCpus(Image &Out, const std::string &TripleName, const std::vector<std::string> &Cpus, const Facts &Known,
                  unsigned ModalClasses) {
  Machine M(TripleName, "");
  Triple Parsed(TripleName);
  std::unique_ptr<MCSubtargetInfo> Probe = M.bareSubtarget("");
  std::vector<FeatureBitset> Features;
  std::vector<uint16_t> Sets;
  for (const std::string &Cpu : Cpus) {
    // AMDGPU's code generator adds defaults, such as the wave size. Others refuse some of their own CPUs.
    if (Parsed.isAMDGCN())
      Features.push_back(Machine(TripleName, Cpu).subtarget().getFeatureBits());
    else
      Features.push_back(M.bareSubtarget(Cpu)->getFeatureBits());
    Sets.push_back(Out.addSet(toSet(Features.back())));
  }
  Out.addNames("cpu", Cpus);
  Out.add("cpu.features", Sets);
  describeFeatures(Out, *Probe, Known);
  describeModes(Out, M, *Probe, Features, ModalClasses);
}
