// The description file: named sections of little-endian records.
// core/target/src/image.rs reads it, and core/abi/src/target.rs has the records.
#pragma once

#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/raw_ostream.h"

#include <cstdint>
#include <map>
#include <string>
#include <type_traits>
#include <vector>

struct Span {
  uint32_t Start;
  uint32_t Length;
};

// Stores each distinct run of elements once.
template <typename T> class Pool {
public:
  Span add(const std::vector<T> &Run) {
    std::string Key(reinterpret_cast<const char *>(Run.data()), Run.size() * sizeof(T));
    auto [Entry, IsNew] = Known.try_emplace(Key, Span{uint32_t(Elements.size()), uint32_t(Run.size())});
    if (IsNew)
      Elements.insert(Elements.end(), Run.begin(), Run.end());
    return Entry->second;
  }

  std::vector<T> Elements;

private:
  std::map<std::string, Span> Known;
};

class Image {
public:
  Image() { addSet(llvm::BitVector()); }

  template <typename T> void add(const std::string &Name, const std::vector<T> &Records) {
    static_assert(std::has_unique_object_representations_v<T>, "padding would make the file vary");
    Sections[Name].assign(reinterpret_cast<const char *>(Records.data()), Records.size() * sizeof(T));
  }

  // Adds the names by index, and the order that sorts them.
  void addNames(const std::string &Table, const std::vector<std::string> &Names);

  // Returns the set's number. Set 0 is empty.
  uint16_t addSet(const llvm::BitVector &Members);

  void write(llvm::raw_ostream &Out);

private:
  std::map<std::string, std::string> Sections;
  std::vector<char> Text;
  Pool<uint32_t> SetWords;
  std::vector<Span> Sets;
  std::map<std::pair<uint32_t, uint32_t>, uint16_t> SetNumbers;
};

// Stops with a message: a description is either right or not written.
void require(bool Holds, const llvm::Twine &Claim);
