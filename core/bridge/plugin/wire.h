// Messages to and from `mirplug cc`. core/host/src/live is the other end, and gives the order of their fields.
#pragma once

#define MP_NO_HELPERS
#include "mirplug.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"

#include <cstring>
#include <vector>

namespace mirplug {

enum class Request : uint32_t { BeginModule, Function, EndModule, Failure };

class Writer {
public:
  explicit Writer(Request Kind) {
    put32(0);
    put32(uint32_t(Kind));
  }

  void put32(uint32_t Number) { put(Number); }
  void put64(uint64_t Number) { put(Number); }
  void putText(llvm::StringRef Text) {
    put32(Text.size());
    Bytes.append(Text);
  }

  // Calls Put once for each item of a counted list.
  template <typename Range, typename F> void each(Range &&Items, F Put) {
    put32(std::distance(Items.begin(), Items.end()));
    for (auto &&Item : Items)
      Put(Item);
  }

  // The whole message, which starts with the length of the rest.
  llvm::StringRef finish() {
    uint32_t Length = Bytes.size() - sizeof Length;
    std::memcpy(Bytes.data(), &Length, sizeof Length);
    return Bytes;
  }

private:
  template <typename T> void put(T Number) {
    Bytes.resize_for_overwrite(Bytes.size() + sizeof Number);
    std::memcpy(Bytes.end() - sizeof Number, &Number, sizeof Number);
  }

  llvm::SmallString<0> Bytes;
};

class Reader {
public:
  explicit Reader(std::vector<char> Bytes) : Bytes(std::move(Bytes)) {}

  uint32_t take32() { return take<uint32_t>(); }
  uint64_t take64() { return take<uint64_t>(); }
  llvm::StringRef takeText() { return takeBytes(take32()); }

  // Calls Take once for each item of a counted list.
  template <typename F> void each(F Take) {
    for (uint32_t Left = take32(); Left; --Left)
      Take();
  }

private:
  llvm::StringRef takeBytes(size_t Count);

  template <typename T> T take() {
    T Number;
    std::memcpy(&Number, takeBytes(sizeof Number).data(), sizeof Number);
    return Number;
  }

  std::vector<char> Bytes;
  size_t Taken = 0;
};

// Sends a request and waits for the answer. If that is to stop, the compiler exits and leaves no output.
Reader exchange(Writer &Message);

// Has `mirplug cc` report an error, and stops the compiler.
[[noreturn]] void fail(const llvm::Twine &Reason);

void disconnect();

} // namespace mirplug
