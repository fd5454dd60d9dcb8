#include "core/text/patterns/regex_encoding.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"

#include "core/base/work_context.h"
#include "core/text/code_point_map.h"
#include "core/text/tables/normalizer_rules.h"
#include "core/text/unicode_classes.h"

namespace tokenfeed {
namespace {

// Oniguruma calls a class a ctype. These have fixed numbers, and serve \w, \d and POSIX brackets.
constexpr std::array<std::string_view, ONIGENC_MAX_STD_CTYPE + 1> kStandardCtypes = {
    "newline",    "alpha", "blank", "cntrl",  "digit", "graph", "lower", "print",
    "posixpunct", "space", "upper", "xdigit", "word",  "alnum", "ascii"};

size_t ClassOf(OnigCtype ctype) {
  return ctype < kStandardCtypes.size() ? unicode::FindClass(kStandardCtypes[ctype]).value()
                                        : ctype - kStandardCtypes.size();
}

int CtypeNamed(OnigEncoding /*encoding*/, OnigUChar* name, OnigUChar* end) {
  const std::optional<size_t> number =
      unicode::FindClass({reinterpret_cast<char*>(name), reinterpret_cast<char*>(end)});
  if (!number) return ONIGERR_INVALID_CHAR_PROPERTY_NAME;
  for (OnigCtype ctype = 0; ctype < kStandardCtypes.size(); ++ctype) {
    if (ClassOf(ctype) == *number) return static_cast<int>(ctype);
  }
  return static_cast<int>(*number + kStandardCtypes.size());
}

// The number of ranges, then the first and last code point of each. It lasts forever.
const OnigCodePoint* RangeList(OnigCtype ctype) {
  struct List {
    std::once_flag once;
    std::vector<OnigCodePoint> codes;
  };
  static auto& lists = *new std::vector<List>(unicode::ClassCount());
  const size_t number = ClassOf(ctype);
  List& list = lists[number];
  std::call_once(list.once, [&] {
    const std::vector<unicode::CodeRange> ranges = unicode::ClassRanges(number);
    list.codes.push_back(ranges.size());
    for (const auto [first, last] : ranges) list.codes.insert(list.codes.end(), {first, last});
  });
  return list.codes.data();
}

int GetRanges(OnigCtype ctype, OnigCodePoint* first_multibyte, const OnigCodePoint** ranges) {
  *first_multibyte = 0x80;
  *ranges = RangeList(ctype);
  return ONIG_NORMAL;
}

CodePointMap<uint16_t> BuildStandardCtypes() {
  CodePointMap<uint16_t>::Builder map;
  for (OnigCtype ctype = 0; ctype < kStandardCtypes.size(); ++ctype) {
    map.AddBits(unicode::ClassRanges(ClassOf(ctype)), 1 << ctype);
  }
  return map.Build();
}

// Searches ask this for \w and \b. Other classes are copied into a pattern as ranges.
int HasCtype(OnigCodePoint code, OnigCtype ctype) {
  if (code > unicode::kLastCode) return 0;
  // What follows may allocate. A search must not be refused memory here, below Oniguruma.
  const WorkContext::Scope outside(nullptr);
  if (ctype >= kStandardCtypes.size()) {
    const auto holds = [code](unicode::CodeRange range) { return range.Contains(code); };
    return std::ranges::any_of(unicode::ClassRanges(ClassOf(ctype)), holds) ? 1 : 0;
  }
  // For Latin-1, Oniguruma uses a built-in table that is the same in all its versions, so that
  // table is used here too. By it, "²" matches \w although it does not match [\w].
  if (code <= 0xFF) return OnigEncodingUTF8.is_code_ctype(code, ctype);
  static const auto& standard = *new auto(BuildStandardCtypes());
  return standard[code] >> ctype & 1;
}

// A letter that the library takes for caseless, though Unicode 16 pairs it with another.
struct NewCase {
  OnigCodePoint other;
  OnigCodePoint folded;
};
using NewCases = absl::flat_hash_map<OnigCodePoint, NewCase>;

bool LibraryKnowsCase(OnigCodePoint code) {
  std::array<OnigUChar, ONIGENC_CODE_TO_MBC_MAXLEN> bytes{};
  std::array<OnigCaseFoldCodeItem, ONIGENC_GET_CASE_FOLD_CODES_MAX_NUM> items{};
  const int size = OnigEncodingUTF8.code_to_mbc(code, bytes.data());
  return OnigEncodingUTF8.get_case_fold_codes_by_str(ONIGENC_CASE_FOLD_MIN, bytes.data(),
                                                     bytes.data() + size, items.data()) > 0;
}

NewCases FindNewCases() {
  const std::vector<unicode::CodeRange> capitals = unicode::ClassRanges("Lu");
  NewCases cases;
  unicode::ForEachMapping(unicode::tables::kLowercase, [&](char32_t capital, auto small) {
    const auto holds = [capital](unicode::CodeRange range) { return range.Contains(capital); };
    if (LibraryKnowsCase(capital) || std::ranges::none_of(capitals, holds)) return;
    cases[capital] = {small[0], small[0]};
    cases[small[0]] = {capital, small[0]};
  });
  return cases;
}

const NewCases& GetNewCases() {
  static const auto& cases = *new auto(FindNewCases());
  return cases;
}

const NewCase* NewCaseAt(const OnigUChar* at, const OnigUChar* end) {
  const auto found = GetNewCases().find(OnigEncodingUTF8.mbc_to_code(at, end));
  return found == GetNewCases().end() ? nullptr : &found->second;
}

int FoldChar(OnigCaseFoldType flags, const OnigUChar** at, const OnigUChar* end, OnigUChar* out) {
  const NewCase* letter = NewCaseAt(*at, end);
  const int size = OnigEncodingUTF8.mbc_case_fold(flags, at, end, out);
  return letter == nullptr ? size : OnigEncodingUTF8.code_to_mbc(letter->folded, out);
}

int ForEachCasePair(OnigCaseFoldType flags, OnigApplyAllCaseFoldFunc visit, void* context) {
  for (const auto& [code, letter] : GetNewCases()) {
    OnigCodePoint other = letter.other;
    if (const int error = visit(code, &other, 1, context); error != 0) return error;
  }
  return OnigEncodingUTF8.apply_all_case_fold(flags, visit, context);
}

int GetOtherCases(OnigCaseFoldType flags, const OnigUChar* at, const OnigUChar* end,
                  OnigCaseFoldCodeItem* items) {
  const NewCase* letter = NewCaseAt(at, end);
  if (letter == nullptr) return OnigEncodingUTF8.get_case_fold_codes_by_str(flags, at, end, items);
  *items = {.byte_len = OnigEncodingUTF8.mbc_enc_len(at), .code_len = 1, .code = {letter->other}};
  return 1;
}

int PauseAndMeasureChar(const OnigUChar* at) {
  static constinit thread_local uint16_t steps = 0;
  if (++steps == 0) {
    try {
      Checkpoint();
    } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the next one throws again.
    }
  }
  return OnigEncodingUTF8.mbc_enc_len(at);
}

}  // namespace

OnigEncoding Unicode16Encoding() {
  static OnigEncodingType encoding = [] {
    OnigEncodingType copy = OnigEncodingUTF8;
    copy.property_name_to_ctype = CtypeNamed;
    copy.get_ctype_code_range = GetRanges;
    copy.is_code_ctype = HasCtype;
    copy.mbc_case_fold = FoldChar;
    copy.apply_all_case_fold = ForEachCasePair;
    copy.get_case_fold_codes_by_str = GetOtherCases;
    return copy;
  }();
  return &encoding;
}

OnigEncoding PausingUnicode16Encoding() {
  static OnigEncodingType encoding = [] {
    OnigEncodingType copy = *Unicode16Encoding();
    copy.mbc_enc_len = PauseAndMeasureChar;
    return copy;
  }();
  return &encoding;
}

}  // namespace tokenfeed
