#include "core/records/decompressor.h"

#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <cstdint>
#include <new>

#include "core/base/allocation.h"
#include "core/base/status.h"
#include "core/base/work_context.h"

namespace tokenfeed {
namespace {

// Twice what `xz -9` needs.
constexpr uint64_t kMaxDictionaryBytes = 128 << 20;

absl::Status Unreadable(const char* kind, const char* reason) {
  return InvalidArgument("the %s archive cannot be read: %s", kind, reason);
}

// Points `stream` at `in` and `out`, calls `run`, and shrinks both by what it used. One template
// serves zlib, liblzma and libbz2, whose stream structs have the same member names.
template <typename Stream, typename Run>
auto RunOn(Stream& stream, std::span<char>& in, std::span<char>& out, Run run) {
  stream.next_in = reinterpret_cast<decltype(stream.next_out)>(in.data());
  stream.avail_in = in.size();
  stream.next_out = reinterpret_cast<decltype(stream.next_out)>(out.data());
  stream.avail_out = out.size();
  const auto result = run();
  in = in.last(stream.avail_in);
  out = out.last(stream.avail_out);
  return result;
}

class Gzip final : public Decompressor {
 public:
  Gzip() {
    constexpr int kGzipHeader = 16;
    if (inflateInit2(&stream_, MAX_WBITS + kGzipHeader) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  absl::Status Step(std::span<char>& in, std::span<char>& out) override {
    if (complete()) {
      while (!in.empty() && in.front() == 0) in = in.subspan(1);  // Padding, which gzip allows.
      if (in.empty()) return absl::OkStatus();
      inflateReset(&stream_);
    }
    const int result = RunOn(stream_, in, out, [&] { return inflate(&stream_, Z_NO_FLUSH); });
    if (result == Z_MEM_ERROR) throw std::bad_alloc();
    set_complete(result == Z_STREAM_END);
    if (complete() || result == Z_OK || result == Z_BUF_ERROR) return absl::OkStatus();
    return Unreadable("gzip", stream_.msg != nullptr ? stream_.msg : zError(result));
  }

 private:
  z_stream stream_{};
};

class Zstd final : public Decompressor {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
    // As for `zstd --long=31`. The window counts against the memory, which is its only limit.
    ZSTD_DCtx_setParameter(context_, ZSTD_d_windowLogMax, 31);
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  absl::Status Step(std::span<char>& in, std::span<char>& out) override {
    if (complete() && in.empty()) return absl::OkStatus();
    ZSTD_inBuffer source = {in.data(), in.size(), 0};
    ZSTD_outBuffer target = {out.data(), out.size(), 0};
    const size_t result = ZSTD_decompressStream(context_, &target, &source);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) throw std::bad_alloc();
    if (ZSTD_isError(result)) return Unreadable("zstd", ZSTD_getErrorName(result));
    memory_.Resize(ZSTD_sizeof_DCtx(context_));
    in = in.subspan(source.pos);
    out = out.subspan(target.pos);
    set_complete(result == 0);
    return absl::OkStatus();
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
  Reservation memory_;
};

class Xz final : public Decompressor {
 public:
  Xz() {
    constexpr uint64_t kDecoderBytes = 1 << 20;
    if (lzma_stream_decoder(&stream_, kMaxDictionaryBytes + kDecoderBytes, LZMA_CONCATENATED) !=
        LZMA_OK) {
      throw std::bad_alloc();
    }
  }
  ~Xz() override { lzma_end(&stream_); }

  absl::Status Step(std::span<char>& in, std::span<char>& out) override {
    const lzma_action action = in.empty() ? LZMA_FINISH : LZMA_RUN;
    const lzma_ret result = RunOn(stream_, in, out, [&] { return lzma_code(&stream_, action); });
    if (result == LZMA_MEM_ERROR) throw std::bad_alloc();
    // Past the limit, the library tells what it would need rather than what it has.
    if (result != LZMA_MEMLIMIT_ERROR) memory_.Resize(lzma_memusage(&stream_));
    set_complete(result == LZMA_STREAM_END);
    if (complete() || result == LZMA_OK || result == LZMA_BUF_ERROR) return absl::OkStatus();
    return Unreadable(
        "xz", result == LZMA_MEMLIMIT_ERROR ? "it needs over 128 MiB of memory" : "it is damaged");
  }

 private:
  lzma_stream stream_{};
  Reservation memory_;
};

class Bzip2 final : public Decompressor {
 public:
  Bzip2() {
    memory_.Resize(4 << 20);
    Start();
  }
  ~Bzip2() override { BZ2_bzDecompressEnd(&stream_); }

  absl::Status Step(std::span<char>& in, std::span<char>& out) override {
    if (complete()) {
      if (in.empty()) return absl::OkStatus();
      BZ2_bzDecompressEnd(&stream_);
      Start();
    }
    // It decodes a whole block before it gives a byte, which takes tens of milliseconds.
    const BlockingCall long_call;
    const int result = RunOn(stream_, in, out, [&] { return BZ2_bzDecompress(&stream_); });
    if (result == BZ_MEM_ERROR) throw std::bad_alloc();
    set_complete(result == BZ_STREAM_END);
    return complete() || result == BZ_OK ? absl::OkStatus() : Unreadable("bzip2", "it is damaged");
  }

 private:
  void Start() {
    if (BZ2_bzDecompressInit(&stream_, /*verbosity=*/0, /*small=*/0) != BZ_OK)
      throw std::bad_alloc();
  }

  bz_stream stream_{};
  Reservation memory_;
};

}  // namespace

std::unique_ptr<Decompressor> Decompressor::For(Compression compression) {
  switch (compression) {
    case Compression::kGzip:
      return std::make_unique<Gzip>();
    case Compression::kZstd:
      return std::make_unique<Zstd>();
    case Compression::kXz:
      return std::make_unique<Xz>();
    case Compression::kBzip2:
      return std::make_unique<Bzip2>();
    case Compression::kNone:
      break;
  }
  return nullptr;
}

}  // namespace tokenfeed
