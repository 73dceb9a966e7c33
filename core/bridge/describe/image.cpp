#include "image.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CRC.h"

#include <numeric>

using namespace llvm;

static constexpr uint32_t FormatVersion = 3;
static constexpr size_t SectionNameSize = 24;

void require(bool Holds, const Twine &Claim) {
  if (Holds)
    return;
  errs() << "describe: this LLVM breaks an assumption: " << Claim << "\n";
  exit(1);
}

void Image::addNames(const std::string &Table, const std::vector<std::string> &Names) {
  std::vector<Span> Spans;
  for (const std::string &Name : Names) {
    Spans.push_back({uint32_t(Text.size()), uint32_t(Name.size())});
    append_range(Text, Name);
  }
  std::vector<uint32_t> Order(Names.size());
  std::iota(Order.begin(), Order.end(), 0);
  stable_sort(Order, [&](uint32_t A, uint32_t B) { return Names[A] < Names[B]; });
  add(Table + ".names", Spans);
  add(Table + ".order", Order);
}

uint16_t Image::addSet(const BitVector &Members) {
  std::vector<uint32_t> Words((Members.find_last() + 32) / 32);
  for (unsigned Member : Members.set_bits())
    Words[Member / 32] |= 1u << Member % 32;
  Span Where = SetWords.add(Words);
  auto [Entry, IsNew] = SetNumbers.try_emplace({Where.Start, Where.Length}, Sets.size());
  if (IsNew)
    Sets.push_back(Where);
  require(Sets.size() <= UINT16_MAX, "set numbers fit 16 bits");
  return Entry->second;
}

template <typename T> static void writeNumber(raw_ostream &Out, T Number) {
  Out.write(reinterpret_cast<const char *>(&Number), sizeof Number);
}

void Image::write(raw_ostream &Out) {
  add("text", Text);
  add("sets", Sets);
  add("set.words", SetWords.Elements);
  std::string Body;
  raw_string_ostream BodyOut(Body);
  for (const auto &[Name, Bytes] : Sections) {
    require(Name.size() <= SectionNameSize, "section names are short");
    (BodyOut << Name).write_zeros(SectionNameSize - Name.size());
    writeNumber<uint64_t>(BodyOut, Bytes.size());
    (BodyOut << Bytes).write_zeros(-Bytes.size() % 8);
  }
  Out << "MIRPLUGD";
  writeNumber(Out, FormatVersion);
  writeNumber<uint32_t>(Out, LLVM_VERSION_MAJOR);
  writeNumber<uint64_t>(Out, crc32(arrayRefFromStringRef(Body)));
  Out << Body;
}
