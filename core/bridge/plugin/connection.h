// A line to `mirplug cc`. Each is used by one thread at a time.
#pragma once

#include "encoding.h"

#include "llvm/ADT/Twine.h"

#include <sched.h>

namespace mirplug {

class Connection {
public:
  Connection();
  Connection(const Connection &) = delete;
  ~Connection();

  // Waits for the answer. If mirplug hangs up instead, the compiler exits and leaves no output.
  template <typename T> auto ask(T &&Message) {
    using Request = wire::Request<std::decay_t<T>>;
    uint32_t Length = 0;
    uint8_t Tag = Request::Tag;
    Buffer.Bytes.clear();
    Buffer(Length), Buffer(Tag), Buffer(Message);
    exchange();
    typename Request::Answer Answer;
    Decoder(Buffer.Bytes.data() + sizeof Length)(Answer);
    return Answer;
  }

private:
  // Fills in the length at the start of the buffer, sends that, and puts the answer in its place.
  void exchange();
  void receiveMore(size_t Room);

  int Socket;
  Encoder Buffer;
};

// Keeps this thread on its processor for as long as it lives. mirplug then works there while we wait. If we slept on
// an idle processor instead, or woke on another, the compiler would go on with cold caches.
class ProcessorHold {
public:
  ProcessorHold();
  ~ProcessorHold();

  std::optional<uint32_t> Processor;

private:
  cpu_set_t Allowed;
};

// Has `mirplug cc` report an error, and stops the compiler.
[[noreturn]] void fail(const llvm::Twine &Reason);

} // namespace mirplug
