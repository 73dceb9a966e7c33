#include "connection.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Signals.h"
#include "llvm/Support/raw_ostream.h"

#include <mutex>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

using namespace llvm;

namespace mirplug {

[[noreturn]] static void stop() {
  // This removes the unfinished output, so no other thread may exit meanwhile.
  static std::mutex Cleaning;
  std::scoped_lock{Cleaning}, sys::RunInterruptHandlers();
  // clang's driver survives `Exit`, and removes its own files.
  if (CrashRecoveryContext *Driver = CrashRecoveryContext::GetCurrent())
    Driver->DumpStackAndCleanupOnFailure = false;
  sys::Process::Exit(1, /*NoCleanup=*/true);
}

[[noreturn]] static void lose(const char *What) {
  errs() << "error: the mirplug bridge " << What << "\n";
  stop();
}

Connection::Connection() : Socket(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
  const char *Name = getenv(wire::SocketVariable);
  sockaddr_un Address{AF_UNIX, {}};
  if (!Name || strlen(Name) + 1 >= sizeof Address.sun_path)
    lose("works only under `mirplug cc`");
  // The zero before the name makes it abstract.
  strcpy(Address.sun_path + 1, Name);
  socklen_t Size = offsetof(sockaddr_un, sun_path) + 1 + strlen(Name);
  if (sys::RetryAfterSignal(-1, ::connect, Socket, reinterpret_cast<sockaddr *>(&Address), Size) != 0)
    lose("cannot reach `mirplug cc`");
}

Connection::~Connection() { close(Socket); }

// `mirplug cc` hangs up when it has an error to report, so the end of the stream needs no words of ours.
void Connection::receiveMore(size_t Room) {
  // A thread that waits in `read` is also woken, for nothing, when the other end takes what it has sent.
  pollfd Wanted{Socket, POLLIN, 0};
  sys::RetryAfterSignal(-1, ::poll, &Wanted, 1, -1);
  size_t Filled = Buffer.Bytes.size();
  Buffer.Bytes.resize_for_overwrite(Filled + Room);
  ssize_t Read = sys::RetryAfterSignal(-1, ::read, Socket, Buffer.Bytes.data() + Filled, Room);
  if (Read <= 0)
    stop();
  Buffer.Bytes.truncate(Filled + Read);
}

void Connection::exchange() {
  uint32_t Length = Buffer.Bytes.size() - sizeof Length;
  std::memcpy(Buffer.Bytes.data(), &Length, sizeof Length);
  for (StringRef Left = Buffer.Bytes; !Left.empty();) {
    ssize_t Sent = sys::RetryAfterSignal(-1, ::send, Socket, Left.data(), Left.size(), MSG_NOSIGNAL);
    if (Sent <= 0)
      stop();
    Left = Left.drop_front(Sent);
  }
  Buffer.Bytes.clear();
  while (Buffer.Bytes.size() < sizeof Length)
    receiveMore(Buffer.Bytes.capacity() - Buffer.Bytes.size());
  std::memcpy(&Length, Buffer.Bytes.data(), sizeof Length);
  while (size_t Missing = sizeof Length + Length - Buffer.Bytes.size())
    receiveMore(Missing);
}

ProcessorHold::ProcessorHold() {
  int Current = sched_getcpu();
  if (Current < 0 || sched_getaffinity(0, sizeof Allowed, &Allowed) != 0)
    return;
  cpu_set_t Only;
  CPU_ZERO(&Only);
  CPU_SET(Current, &Only);
  if (sched_setaffinity(0, sizeof Only, &Only) == 0)
    Processor = Current;
}

ProcessorHold::~ProcessorHold() {
  if (Processor)
    sched_setaffinity(0, sizeof Allowed, &Allowed);
}

void fail(const Twine &Reason) {
  Connection().ask(wire::Failure{Reason.str()});
  stop();
}

// Nothing reads it. lld and rustc count it among the flags that their caches depend on, and refuse it if we are absent.
static cl::opt<std::string> Digest(wire::DigestOption, cl::Hidden, cl::desc("Identifies mirplug's passes"));

// The dynamic linker goes on without a library that it cannot preload, so mirplug must be told that we are here.
[[gnu::constructor]] static void announcePreload() {
  const char *ForChildren = getenv(wire::PreloadVariable);
  if (!ForChildren)
    return;
  *ForChildren ? setenv("LD_PRELOAD", ForChildren, /*replace=*/1) : unsetenv("LD_PRELOAD");
  unsetenv(wire::PreloadVariable);
  Connection().ask(wire::Loaded{});
}

} // namespace mirplug
