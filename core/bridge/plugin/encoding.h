// Turns the messages of core/wire into bytes and back, as its encoding.rs does.
#pragma once

#define MP_NO_HELPERS
#include "messages.h"

#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringRef.h"

#include <cstring>

namespace mirplug {

// A number, or a record with no padding.
template <typename T> constexpr bool IsCopied = std::has_unique_object_representations_v<T>;

class Encoder {
public:
  template <typename T> void operator()(T &Value) {
    if constexpr (IsCopied<T>)
      put(&Value, sizeof Value);
    else
      Value.fields(*this);
  }
  template <typename T> void operator()(std::optional<T> &Value) {
    bool IsThere = Value.has_value();
    (*this)(IsThere);
    if (IsThere)
      (*this)(*Value);
  }
  template <typename T> void operator()(std::vector<T> &Items) { putList(Items); }
  void operator()(std::string &Text) { putList(Text); }

  llvm::SmallString<0> Bytes;

private:
  void put(const void *Start, size_t Count) {
    Bytes.resize_for_overwrite(Bytes.size() + Count);
    std::memcpy(Bytes.end() - Count, Start, Count);
  }
  template <typename List> void putList(List &Items) {
    uint32_t Count = Items.size();
    (*this)(Count);
    if constexpr (!IsCopied<typename List::value_type>)
      for (auto &Item : Items)
        (*this)(Item);
    else if (Count)
      put(Items.data(), Count * sizeof Items[0]);
  }
};

// It trusts the counts, since a message comes whole or not at all.
class Decoder {
public:
  explicit Decoder(const char *Bytes) : Next(Bytes) {}

  template <typename T> void operator()(T &Value) {
    if constexpr (IsCopied<T>)
      take(&Value, sizeof Value);
    else
      Value.fields(*this);
  }
  template <typename T> void operator()(std::optional<T> &Value) {
    if (*Next++)
      (*this)(Value.emplace());
  }
  template <typename T> void operator()(std::vector<T> &Items) { takeList(Items); }
  void operator()(std::string &Text) { takeList(Text); }

private:
  void take(void *Start, size_t Count) {
    std::memcpy(Start, Next, Count);
    Next += Count;
  }
  template <typename List> void takeList(List &Items) {
    uint32_t Count;
    (*this)(Count);
    Items.resize(Count);
    if constexpr (!IsCopied<typename List::value_type>)
      for (auto &Item : Items)
        (*this)(Item);
    else if (Count)
      take(Items.data(), Count * sizeof Items[0]);
  }

  const char *Next;
};

inline llvm::StringRef asText(const std::vector<uint8_t> &Bytes) {
  return {reinterpret_cast<const char *>(Bytes.data()), Bytes.size()};
}

// Texts are numbered from 1, and 0 is the empty one.
inline llvm::StringRef textAt(const wire::Texts &Texts, uint32_t Number) {
  if (!Number || Number > Texts.ends.size())
    return {};
  return asText(Texts.bytes).slice(Number > 1 ? Texts.ends[Number - 2] : 0, Texts.ends[Number - 1]);
}

inline uint32_t addText(wire::Texts &Texts, llvm::StringRef Text) {
  Texts.bytes.insert(Texts.bytes.end(), Text.bytes_begin(), Text.bytes_end());
  Texts.ends.push_back(Texts.bytes.size());
  return Texts.ends.size();
}

} // namespace mirplug
