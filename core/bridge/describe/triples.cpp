// The data layout that LLVM gives to each triple, whether or not it has a back end for it.
#include "triples.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/TargetParser/ARMTargetParser.h"
#include "llvm/TargetParser/Triple.h"

#include <array>
#include <set>

using namespace llvm;

#if LLVM_VERSION_MAJOR < 22

void describeTriples(Image &) { require(false, "it computes a data layout from a triple alone"); }

#else

namespace {

using Names = std::vector<std::string>;

// What follows the architecture. Word 0 of each part stands for any that LLVM does not know.
enum Part { Vendor, System, Environment, Format, PartCount };
using Words = std::array<Names, PartCount>;
using Choice = std::array<unsigned, PartCount>;

// The layout of the triples whose every word is in its part's set.
struct Rule {
  std::array<uint16_t, PartCount> Sets;
  uint32_t Layout;
};

struct Architecture {
  // The first that fits holds.
  Span Rules;
  uint32_t UsualLayout;
  // With nothing after it, a name such as mipsn32 implies an environment.
  uint32_t LayoutAlone;
};

template <typename Kind> Names namesUpTo(Kind Last, StringRef (*NameOf)(Kind), Names Aliases) {
  Names All;
  for (unsigned Number = 0; Number <= Last; ++Number)
    All.push_back(NameOf(Kind(Number)).str());
  append_range(All, Aliases);
  return All;
}

// LLVM lists one name for each thing, and only parses the others.
Words words() {
  Names Systems = {"macos", "visionos", "win32"};
  // PowerPC changed its ABI with FreeBSD 13.
  for (unsigned Version = 1; Version < 13; ++Version)
    Systems.push_back("freebsd" + std::to_string(Version));
  return {namesUpTo(Triple::LastVendorType, Triple::getVendorTypeName, {"sie"}),
          namesUpTo(Triple::LastOSType, Triple::getOSTypeName, Systems),
          namesUpTo(Triple::LastEnvironmentType, Triple::getEnvironmentTypeName, {}),
          namesUpTo(Triple::XCOFF, Triple::getObjectFormatTypeName, {})};
}

Names architectureNames() {
  std::set<std::string> All;
  for (StringRef Alias : split("amd64 x86_64h i486 i586 i686 i786 i886 i986 arm64 arm64e arm64_32 xscale xscaleeb bpf "
                               "bpf_le bpf_be ppc ppc32 ppcle ppc32le ppc64 ppu ppc64le powerpcspe systemz sparc64 "
                               "mipseb mipsallegrex mipsallegrexel mipsr6 mipsr6el mips64eb mips64r6 mips64r6el "
                               "mipsn32 mipsn32el mipsn32r6 mipsn32r6el",
                               ' ')) {
    require(Triple(Alias).getArch() != Triple::UnknownArch, "it knows the architecture " + Alias);
    All.insert(Alias.str());
  }
  for (unsigned Arch = 0; Arch <= Triple::LastArchType; ++Arch) {
    All.insert(Triple::getArchTypeName(Triple::ArchType(Arch)).str());
    // It has no name for DXIL with another architecture's version, and may stop if asked.
    for (unsigned Sub = Arch == Triple::dxil ? Triple::DXILSubArch_v1_0 : 0; Sub <= Triple::LatestDXILSubArch; ++Sub)
      All.insert(Triple::getArchName(Triple::ArchType(Arch), Triple::SubArchType(Sub)).str());
  }
  for (unsigned Minor = 0; Minor <= Triple::SPIRVSubArch_v16 - Triple::SPIRVSubArch_v10; ++Minor)
    for (const char *Stem : {"spirv32v1.", "spirv64v1."})
      All.insert(Stem + std::to_string(Minor));
  for (const ARM::ArchNames &Version : ARM::ARMArchNames) {
    std::string Name = Version.Name.str();
    erase(Name, '-');
    if (StringRef Rest = Name; Rest.consume_front("arm"))
      for (const char *Set : {"arm", "thumb"})
        All.insert({Set + Rest.str(), Set + ("eb" + Rest).str(), Set + (Rest + "eb").str()});
  }
  Names Known;
  copy_if(All, std::back_inserter(Known), [](auto &Name) { return Triple(Name).getArch() != Triple::UnknownArch; });
  return Known;
}

class Table {
public:
  explicit Table(Image &Out) : Out(Out) {}

  Architecture describe(const std::string &Name) {
    Triple Alone(Name);
    auto [Entry, IsNew] = Described.try_emplace({Alone.getArch(), Alone.getSubArch()});
    if (IsNew)
      Entry->second = Rules.add(rulesOf(Name));
    return {Entry->second, layoutOf(Name, {}), layoutOf(Alone)};
  }

  const Words Parts = words();
  Names Layouts;
  Pool<Rule> Rules;

private:
  uint32_t layoutOf(const Triple &Whole) {
    auto [Entry, IsNew] = LayoutNumbers.try_emplace(Whole.computeDataLayout(), Layouts.size());
    if (IsNew)
      Layouts.push_back(Entry->first);
    return Entry->second;
  }

  uint32_t layoutOf(std::string Text, const Choice &Chosen) {
    for (auto [Known, Word] : zip(Parts, Chosen))
      (Text += '-') += Known[Word];
    return layoutOf(Triple(std::move(Text)));
  }

  // There are too many triples to try them all, so group the words that act alike beside every single other word.
  std::vector<BitVector> groupsOf(const std::string &Name, unsigned Which) {
    std::map<std::vector<uint32_t>, BitVector> Groups;
    for (unsigned Word = 0; Word < Parts[Which].size(); ++Word) {
      std::vector<uint32_t> Answers;
      for (unsigned Other = 0; Other < PartCount; ++Other)
        for (unsigned Beside = 0; Other != Which && Beside < Parts[Other].size(); ++Beside) {
          Choice Chosen{};
          Chosen[Which] = Word;
          Chosen[Other] = Beside;
          Answers.push_back(layoutOf(Name, Chosen));
        }
      Groups.try_emplace(Answers, Parts[Which].size()).first->second.set(Word);
    }
    auto Sets = make_second_range(Groups);
    return {Sets.begin(), Sets.end()};
  }

  // One rule for each combination of groups that does not have the usual layout.
  std::vector<Rule> rulesOf(const std::string &Name) {
    std::array<std::vector<BitVector>, PartCount> Groups;
    size_t Combinations = 1;
    for (unsigned Which = 0; Which < PartCount; ++Which)
      Combinations *= (Groups[Which] = groupsOf(Name, Which)).size();
    std::vector<Rule> Found;
    for (size_t Combination = 0; Combination < Combinations; ++Combination) {
      Rule Next;
      Choice Chosen;
      for (size_t Which = 0, Rest = Combination; Which < PartCount; Rest /= Groups[Which++].size()) {
        const BitVector &Group = Groups[Which][Rest % Groups[Which].size()];
        Next.Sets[Which] = Out.addSet(Group);
        Chosen[Which] = Group.find_first();
      }
      Next.Layout = layoutOf(Name, Chosen);
      if (Next.Layout != layoutOf(Name, {}))
        Found.push_back(Next);
    }
    return Found;
  }

  Image &Out;
  std::map<std::string, uint32_t> LayoutNumbers;
  std::map<std::pair<Triple::ArchType, Triple::SubArchType>, Span> Described;
};

} // namespace

void describeTriples(Image &Out) {
  Table Found(Out);
  Names Spellings = architectureNames();
  std::vector<Architecture> Architectures;
  for (const std::string &Name : Spellings)
    Architectures.push_back(Found.describe(Name));
  Out.addNames("architecture", Spellings);
  for (auto [Table, Known] : zip(std::array{"vendor", "system", "environment", "format"}, Found.Parts))
    Out.addNames(Table, Known);
  Out.addNames("layout", Found.Layouts);
  Out.add("architectures", Architectures);
  Out.add("layout.rules", Found.Rules.Elements);
}

#endif
