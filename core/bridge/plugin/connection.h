// A line to `mirplug cc`. Each is used by one thread at a time.
#pragma once

#include "encoding.h"

#include "llvm/ADT/Twine.h"

namespace mirplug {

class Connection {
public:
  Connection();
  Connection(const Connection &) = delete;
  ~Connection();

  // Waits for the answer. If mirplug hangs up instead, the compiler exits and leaves no output.
  template <typename T> typename wire::Request<T>::Answer ask(T &&Message) {
    uint32_t Length = 0;
    uint8_t Tag = wire::Request<T>::Tag;
    Buffer.Bytes.clear();
    Buffer(Length), Buffer(Tag), Buffer(Message);
    exchange();
    typename wire::Request<T>::Answer Answer;
    Decoder(Buffer.Bytes.data())(Answer);
    return Answer;
  }

private:
  // Fills in the length at the start of the buffer, sends that, and puts the answer in its place.
  void exchange();
  void receive(void *Into, size_t Count);

  int Socket;
  Encoder Buffer;
};

// Has `mirplug cc` report an error, and stops the compiler.
[[noreturn]] void fail(const llvm::Twine &Reason);

} // namespace mirplug
