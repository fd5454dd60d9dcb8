#pragma once

#include <memory>
#include <string>
#include <string_view>

struct evp_md_ctx_st;

namespace tokenfeed {

// The SHA-256 of bytes that come in parts.
class Sha256 {
 public:
  Sha256();

  void Add(std::string_view bytes);

  // 64 lower-case hexadecimal digits.
  std::string Finish() &&;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string Sha256Of(std::string_view bytes);

}  // namespace tokenfeed
