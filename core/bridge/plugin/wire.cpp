#include "wire.h"

#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

using namespace llvm;

namespace mirplug {

static int Socket = -1;

[[noreturn]] static void stop() {
  // This removes the unfinished output. clang's driver survives `Exit`, and removes its own files.
  sys::RunInterruptHandlers();
  if (CrashRecoveryContext *Driver = CrashRecoveryContext::GetCurrent())
    Driver->DumpStackAndCleanupOnFailure = false;
  sys::Process::Exit(1, /*NoCleanup=*/true);
}

[[noreturn]] static void lose(const char *What) {
  errs() << "error: the mirplug bridge " << What << "\n";
  stop();
}

static void connectOnce() {
  if (Socket >= 0)
    return;
  const char *Path = getenv("MIRPLUG_BRIDGE_SOCKET");
  sockaddr_un Address{};
  Address.sun_family = AF_UNIX;
  if (!Path || strlen(Path) >= sizeof Address.sun_path)
    lose("works only under `mirplug cc`");
  strcpy(Address.sun_path, Path);
  Socket = socket(AF_UNIX, SOCK_STREAM, 0);
  if (Socket < 0 || connect(Socket, reinterpret_cast<sockaddr *>(&Address), sizeof Address) != 0)
    lose("cannot reach `mirplug cc`");
}

void disconnect() {
  close(Socket);
  Socket = -1;
}

// `mirplug cc` hangs up when it has an error to report, so the end of the stream needs no words of ours.
static void receive(void *Buffer, size_t Count) {
  for (char *Next = static_cast<char *>(Buffer); Count;) {
    ssize_t Read = sys::RetryAfterSignal(-1, ::read, Socket, Next, Count);
    if (Read <= 0)
      stop();
    Next += Read;
    Count -= Read;
  }
}

Reader exchange(Writer &Message) {
  connectOnce();
  for (StringRef Left = Message.finish(); !Left.empty();) {
    ssize_t Sent = sys::RetryAfterSignal(-1, ::send, Socket, Left.data(), Left.size(), MSG_NOSIGNAL);
    if (Sent <= 0)
      stop();
    Left = Left.drop_front(Sent);
  }
  uint32_t Length;
  receive(&Length, sizeof Length);
  std::vector<char> Bytes(Length);
  receive(Bytes.data(), Length);
  return Reader(std::move(Bytes));
}

void fail(const Twine &Reason) {
  Writer Message(Request::Failure);
  Message.putText(Reason.str());
  exchange(Message);
  stop();
}

StringRef Reader::takeBytes(size_t Count) {
  if (Count > Bytes.size() - Taken)
    lose("got a message that is cut short");
  Taken += Count;
  return {Bytes.data() + Taken - Count, Count};
}

} // namespace mirplug
