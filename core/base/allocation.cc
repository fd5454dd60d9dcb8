#include "core/base/allocation.h"

#include <cstdint>
#include <cstdlib>
#include <new>

#include "core/base/work_context.h"

namespace tokenfeed {
namespace {

// What was charged to whom. One lies before each block.
struct alignas(std::max_align_t) Charge {
  MemoryAccount* account = nullptr;
  size_t bytes = 0;
};

MemoryAccount* CurrentAccount() {
  const WorkContext* context = WorkContext::current();
  return context == nullptr ? nullptr : context->account();
}

void Refund(Charge charge) {
  if (charge.account != nullptr && charge.bytes > 0) charge.account->Refund(charge.bytes);
}

// The two halves of changing a charge: what must be paid before, and what comes back after.
struct Change {
  Change(Charge before, Charge after) : paid(after), returned(before) {
    if (before.account == after.account) {
      const size_t common = before.bytes < after.bytes ? before.bytes : after.bytes;
      paid.bytes -= common;
      returned.bytes -= common;
    }
    if (paid.account != nullptr && paid.bytes > 0) paid.account->Charge(paid.bytes);
  }

  Charge paid;
  Charge returned;
};

}  // namespace

void* Reallocate(void* block, size_t bytes) {
  if (bytes > PTRDIFF_MAX / 2) throw std::bad_alloc();
  Charge* header = block == nullptr ? nullptr : static_cast<Charge*>(block) - 1;
  const Charge charge{CurrentAccount(), sizeof(Charge) + bytes};
  const Change change(header == nullptr ? Charge{} : *header, charge);
  void* moved = std::realloc(header, charge.bytes);
  Refund(moved == nullptr ? change.paid : change.returned);
  if (moved == nullptr) throw std::bad_alloc();
  return new (moved) Charge(charge) + 1;
}

void Free(void* block) noexcept {
  if (block == nullptr) return;
  Charge* header = static_cast<Charge*>(block) - 1;
  const Charge charge = *header;
  std::free(header);
  Refund(charge);
}

Reservation::~Reservation() { Refund({account_, bytes_}); }

void Reservation::Resize(size_t bytes) {
  MemoryAccount* const account = CurrentAccount();
  Refund(Change({account_, bytes_}, {account, bytes}).returned);
  account_ = account;
  bytes_ = bytes;
}

}  // namespace tokenfeed
