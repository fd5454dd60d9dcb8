// Debian's Abseil and gRPC are not built for TSan, which so cannot see them order one thread after
// another. These functions stand in front of theirs, and tell it.

#include <dlfcn.h>
#include <grpc/grpc.h>
#include <grpc/support/sync.h>
#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

extern "C" void AnnotateIgnoreWritesBegin(const char* file, int line);
extern "C" void AnnotateIgnoreWritesEnd(const char* file, int line);
extern const char program_start asm("__executable_start");
extern const char program_end asm("etext");

namespace {

// The library's own function of the same name as `ours`.
template <typename Function>
Function* Original(Function* ours) {
  Dl_info symbol{};
  dladdr(reinterpret_cast<void*>(ours), &symbol);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, symbol.dli_sname));
}

grpc_event Acquired(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

// Whether an instruction is in a shared library, and so not in the program.
bool IsInLibrary(const void* instruction) {
  return instruction < &program_start || instruction >= &program_end;
}

}  // namespace

// The libraries' `delete` is ours too. The linker sends its call of Free here, so that TSan passes
// over it as it does their `free`.
void RealFree(void* block) asm("__real__ZN9tokenfeed4FreeEPv");
void WrappedFree(void* block) asm("__wrap__ZN9tokenfeed4FreeEPv");
void WrappedFree(void* block) {
#pragma clang diagnostic ignored "-Wframe-address"  // Sanitized builds keep their frame pointers.
  const bool hidden = IsInLibrary(__builtin_return_address(1));
  if (hidden) AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  RealFree(block);
  if (hidden) AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

// Calls that share a slice are ordered by its reference count. The library frees it in a tail call,
// which TSan would take for the program's own.
void grpc_slice_unref(grpc_slice slice) {
  static const auto original = Original(grpc_slice_unref);
  AnnotateIgnoreWritesBegin(__FILE__, __LINE__);
  original(slice);
  AnnotateIgnoreWritesEnd(__FILE__, __LINE__);
}

void LockMutex(absl::Mutex* mutex) asm("_ZN4absl7debian35Mutex4LockEv");
void LockMutex(absl::Mutex* mutex) {
  static const auto original = Original(LockMutex);
  original(mutex);
  __tsan_acquire(mutex);
}

bool TryLockMutex(absl::Mutex* mutex) asm("_ZN4absl7debian35Mutex7TryLockEv");
bool TryLockMutex(absl::Mutex* mutex) {
  static const auto original = Original(TryLockMutex);
  const bool locked = original(mutex);
  if (locked) __tsan_acquire(mutex);
  return locked;
}

void UnlockMutex(absl::Mutex* mutex) asm("_ZN4absl7debian35Mutex6UnlockEv");
void UnlockMutex(absl::Mutex* mutex) {
  static const auto original = Original(UnlockMutex);
  __tsan_release(mutex);
  original(mutex);
}

bool AwaitMutex(absl::Mutex* mutex, const absl::Condition& condition, absl::Duration timeout) asm(
    "_ZN4absl7debian35Mutex16AwaitWithTimeoutERKNS0_9ConditionENS0_8DurationE");
bool AwaitMutex(absl::Mutex* mutex, const absl::Condition& condition, absl::Duration timeout) {
  static const auto original = Original(AwaitMutex);
  __tsan_release(mutex);
  const bool holds = original(mutex, condition, timeout);
  __tsan_acquire(mutex);
  return holds;
}

void AwaitMutex(absl::Mutex* mutex, const absl::Condition& condition) asm(
    "_ZN4absl7debian35Mutex5AwaitERKNS0_9ConditionE");
void AwaitMutex(absl::Mutex* mutex, const absl::Condition& condition) {
  AwaitMutex(mutex, condition, absl::InfiniteDuration());
}

int gpr_cv_wait(gpr_cv* cv, gpr_mu* mu, gpr_timespec abs_deadline) {
  static const auto original = Original(gpr_cv_wait);
  __tsan_release(mu);
  const int timed_out = original(cv, mu, abs_deadline);
  __tsan_acquire(mu);
  return timed_out;
}

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t nops, void* tag,
                                      void* reserved) {
  static const auto original = Original(grpc_call_start_batch);
  __tsan_release(tag);
  return original(call, ops, nops, tag, reserved);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* cq, gpr_timespec deadline,
                                      void* reserved) {
  static const auto original = Original(grpc_completion_queue_next);
  return Acquired(original(cq, deadline, reserved));
}

// The libraries' own memory, the conditions that Abseil evaluates while it holds their mutex, what
// is destroyed when a reference count in the libraries runs out, and the message of an error that
// gRPC hands to a client within the process.
extern "C" const char* __tsan_default_suppressions() {
  return R"(
called_from_lib:libgrpc.so
called_from_lib:libgrpc++.so
called_from_lib:libgpr.so
called_from_lib:libupb.so
called_from_lib:libabsl_cord.so
called_from_lib:libabsl_status.so
called_from_lib:libabsl_strings.so
called_from_lib:libabsl_time.so
called_from_lib:libabsl_time_zone.so
race:absl::*::Condition::CastAndCall
race:absl/status/status.h
race:CallOpClientRecvStatus::FinishOp
race:NewSliceRefcount::Destroy
race:ServerCallbackReaderWriterImpl::CallOnDone
race:ServerCallbackReaderWriterImpl::~ServerCallbackReaderWriterImpl
race:grpc_event_engine::experimental::ThreadPool::Queue::Add
)";
}
