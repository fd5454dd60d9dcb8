// The filters that work on whatever can be iterated.

#include <algorithm>
#include <array>
#include <vector>

#include "core/base/pacing.h"
#include "core/chat/jinja/access.h"
#include "core/chat/jinja/builtins/builtins.h"
#include "core/chat/jinja/comparison.h"
#include "core/chat/jinja/numbers.h"
#include "core/chat/jinja/operators.h"
#include "core/chat/jinja/printing.h"
#include "core/chat/jinja/sequence.h"
#include "core/chat/jinja/strings.h"
#include "core/chat/jinja/text.h"

namespace tokenfeed::jinja {
namespace {

// Follows a path such as "function.name" or "0". With no path, it is the item itself.
Value Follow(Runtime& runtime, Value item, const std::optional<Value>& path,
             const std::optional<Value>& fallback = std::nullopt) {
  if (!IsGiven(path)) return item;
  const Value steps = path->is(Kind::kText)
                          ? Split(runtime, *path, Value::Text("."), -1, Ends::kStart)
                          : MakeTuple(runtime, {*path});
  for (Value step : steps.items()) {
    if (step.is(Kind::kText) && step.size > 0 &&
        step.text().find_first_not_of("0123456789") == std::string_view::npos) {
      step = Value::Integer(ParseInteger(step.text(), 10).value_or(-1));
    }
    item = GetItem(runtime, item, step);
    if (item.is(Kind::kUndefined) && IsGiven(fallback)) item = *fallback;
  }
  return item;
}

// What a value is compared by.
Value KeyOf(Runtime& runtime, const Value& value, const std::optional<Value>& case_sensitive) {
  const bool folds = value.is(Kind::kText) && !IsTrue(case_sensitive);
  return folds ? Recase(runtime, value, Casing::kLower) : value;
}

// Each item, with its key.
template <typename Key>
std::vector<Entry> SortedBy(Runtime& runtime, const Value& items,
                            const std::optional<Value>& reversed, Key key) {
  const bool reverse = reversed && AsIndex(*reversed) != 0;
  std::vector<Entry> entries;
  for (const Value& item : Collect(runtime, items).items()) entries.push_back({key(item), item});
  std::ranges::stable_sort(entries, [&](const Entry& a, const Entry& b) {
    return (reverse ? Order(runtime, b.key, a.key) : Order(runtime, a.key, b.key)) < 0;
  });
  return entries;
}

Value ValuesOf(Runtime& runtime, std::span<const Entry> entries) {
  ListWriter list(runtime, entries.size());
  PacedForEach(entries, [&](const Entry& entry) { list.Add(entry.value); });
  return list.Finish();
}

Builtin Named(Builtin (*find)(std::string_view), const Value& name) {
  const Builtin builtin = find(AsText(name));
  if (builtin == nullptr) Fail("there is no filter or test %s", Quoted(name.text()));
  return builtin;
}

Value Count(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  if (subject.is(Kind::kObject) && subject.object->type() == "loop") {
    return subject.object->Attribute(runtime, "length");
  }
  return Value::Integer(Length(runtime, subject));
}

Value List(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return subject.is(Kind::kList) ? subject : Collect(runtime, subject).Finish();
}

Value First(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return Iterator(subject).Next(runtime).value_or(Value::Undefined({}));
}

Value Last(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  if (subject.is(Kind::kGenerator)) Fail("a generator has no last item; use list first");
  const Value last = GetItem(runtime, List(runtime, subject, arguments), Value::Integer(-1));
  return subject.is_markup() && last.is(Kind::kText) ? last.With(Flavor::kMarkup) : last;
}

Value Reverse(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const Value list = subject.is(Kind::kText) ? subject : List(runtime, subject, arguments);
  const Value reversed = GetSlice(runtime, list, Value::None(), Value::None(), Value::Integer(-1));
  if (subject.is(Kind::kText) || subject.is(Kind::kGenerator)) return reversed;
  return Generate(runtime, [&](ListWriter& out) {
    PacedForEach(reversed.items(), [&](const Value& item) { out.Add(item); });
  });
}

Value Items(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  arguments.RequireNone();
  return Generate(runtime, [&](ListWriter& out) {
    if (subject.is(Kind::kUndefined)) return;
    if (!subject.is(Kind::kDict)) Fail("items needs a dict, not %s", TypeName(subject));
    for (const auto& [key, value] : subject.dict->entries())
      out.Add(MakeTuple(runtime, {key, value}));
  });
}

Value JoinItems(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto [given, path] = arguments.Bind("d", "attribute");
  const Value separator = ToText(runtime, given.value_or(Value::Text("")));
  TextWriter out(runtime);
  bool first = true;
  ForEachItem(runtime, subject, [&, &path = path](const Value& item) {
    if (!std::exchange(first, false)) out.Append(separator);
    out.Append(ToText(runtime, Follow(runtime, item, path)));
  });
  return out.Finish();
}

Value Map(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return Generate(runtime, [&](ListWriter& out) {
    if (!IsTrue(subject)) return;
    const std::span<const Value> given = arguments.positional();
    if (given.empty()) {
      const auto bound = arguments.Bind<1>("attribute", "default");
      ForEachItem(runtime, subject,
                  [&](const Value& item) { out.Add(Follow(runtime, item, bound[0], bound[1])); });
      return;
    }
    const Arguments rest(given.subspan(1), arguments.keywords());
    ForEachItem(runtime, subject, [&](const Value& item) {
      const Runtime::Nested nested(runtime);
      out.Add(Named(FindFilter, given[0])(runtime, item, rest));
    });
  });
}

// select, reject, selectattr and rejectattr.
template <bool kKeeps, bool kByAttribute>
Value Choose(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  return Generate(runtime, [&](ListWriter& out) {
    if (!IsTrue(subject)) return;
    std::span<const Value> given = arguments.positional();
    std::optional<Value> path;
    if (kByAttribute) {
      if (given.empty()) Fail("a filter by attribute lacks the attribute's name");
      path = std::exchange(given, given.subspan(1)).front();
    }
    ForEachItem(runtime, subject, [&](const Value& item) {
      Value verdict = Follow(runtime, item, path);
      if (!given.empty()) {
        const Arguments rest(given.subspan(1), arguments.keywords());
        verdict = Named(FindTest, given[0])(runtime, verdict, rest);
      }
      if (IsTrue(verdict) == kKeeps) out.Add(item);
    });
  });
}

Value Unique(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind("case_sensitive", "attribute");
  return Generate(runtime, [&](ListWriter& out) {
    Dict* const seen = Dict::Make(runtime, Iterator(subject).most_left());
    ForEachItem(runtime, subject, [&](const Value& item) {
      const Value key = KeyOf(runtime, Follow(runtime, item, bound[1]), bound[0]);
      if (seen->Set(runtime, key, Value::None())) out.Add(item);
    });
  });
}

Value Sort(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind("reverse", "case_sensitive", "attribute");
  const Value path = bound[2].value_or(Value::None());
  const Value paths = path.is(Kind::kText)
                          ? Split(runtime, path, Value::Text(","), -1, Ends::kStart)
                          : MakeTuple(runtime, {path});
  const auto key = [&](const Value& item) {
    ListWriter keys(runtime, paths.size);
    for (const Value& each : paths.items()) {
      keys.Add(KeyOf(runtime, Follow(runtime, item, each), bound[1]));
    }
    return keys.Finish();
  };
  return ValuesOf(runtime, SortedBy(runtime, subject, bound[0], key));
}

Value DictSort(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind("case_sensitive", "by", "reverse");
  const std::string_view by = bound[1] ? AsText(*bound[1]) : "key";
  if (by != "key" && by != "value") Fail("dictsort sorts by key or value, not %s", Quoted(by));
  RequireDefined(subject);
  if (!subject.is(Kind::kDict)) Fail("dictsort needs a dict, not %s", TypeName(subject));
  const auto key = [&](const Value& pair) {
    return KeyOf(runtime, pair.At(by == "key" ? 0 : 1), bound[0]);
  };
  const Value pairs = ViewOf(runtime, *subject.dict, Flavor::kItems);
  return ValuesOf(runtime, SortedBy(runtime, pairs, bound[2], key));
}

Value GroupBy(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind<1>("attribute", "default", "case_sensitive");
  const auto grouper = [&](const Value& item) { return Follow(runtime, item, bound[0], bound[1]); };
  const std::vector<Entry> sorted =
      SortedBy(runtime, subject, std::nullopt,
               [&](const Value& item) { return KeyOf(runtime, grouper(item), bound[2]); });
  ListWriter groups(runtime);
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto end = std::find_if_not(first + 1, sorted.end(), [&](const Entry& entry) {
      return Equal(runtime, entry.key, first->key);
    });
    groups.Add(MakeTuple(runtime, {grouper(first->value), ValuesOf(runtime, {first, end})})
                   .With(Flavor::kGroup));
    first = end;
  }
  return groups.Finish();
}

template <bool kGreatest>
Value Extreme(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind("case_sensitive", "attribute");
  std::optional<Entry> best;
  ForEachItem(runtime, subject, [&](const Value& item) {
    const Value key = KeyOf(runtime, Follow(runtime, item, bound[1]), bound[0]);
    if (!best ||
        (kGreatest ? Order(runtime, key, best->key) > 0 : Order(runtime, key, best->key) < 0)) {
      best = {key, item};
    }
  });
  return best ? best->value : Value::Undefined({});
}

Value Sum(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind("attribute", "start");
  Value sum = bound[1].value_or(Value::Integer(0));
  if (sum.is(Kind::kText)) Fail("sum cannot add strings; use join");
  ForEachItem(runtime, subject,
              [&](const Value& item) { sum = Add(runtime, sum, Follow(runtime, item, bound[0])); });
  return sum;
}

// A list of `items`, with copies of `filler` to make `size`, if there is a filler.
Value Filled(Runtime& runtime, std::span<const Value> items, size_t size,
             const std::optional<Value>& filler) {
  const Value list = Value::Sequence(Kind::kList, items);
  if (!IsGiven(filler)) return list;
  const Value one = Value::Sequence(Kind::kList, {&*filler, 1});
  return Add(runtime, list, Multiply(runtime, one, Value::Integer(size - items.size())));
}

size_t AsPositive(const Value& count) {
  if (AsIndex(count) <= 0) Fail("batch and slice need a count above 0");
  return AsIndex(count);
}

Value Batch(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind<1>("linecount", "fill_with");
  return Generate(runtime, [&](ListWriter& out) {
    const size_t size = AsPositive(*bound[0]);
    for (std::span<const Value> rest = Collect(runtime, subject).items(); !rest.empty();) {
      const size_t taken = std::min(size, rest.size());
      out.Add(
          Filled(runtime, std::exchange(rest, rest.subspan(taken)).first(taken), size, bound[1]));
    }
  });
}

Value Slice(Runtime& runtime, const Value& subject, const Arguments& arguments) {
  const auto bound = arguments.Bind<1>("slices", "fill_with");
  return Generate(runtime, [&](ListWriter& out) {
    const size_t count = AsPositive(*bound[0]);
    std::span<const Value> rest = Collect(runtime, subject).items();
    const size_t least = rest.size() / count;
    for (size_t i = 0, longer = rest.size() % count; i < count; ++i) {
      const size_t taken = least + (i < longer ? 1 : 0);
      out.Add(Filled(runtime, std::exchange(rest, rest.subspan(taken)).first(taken), least + 1,
                     bound[1]));
    }
  });
}

constexpr auto kSequenceFilters = std::to_array<NamedBuiltin>({
    {"batch", Batch},
    {"count", Count},
    {"dictsort", DictSort},
    {"first", First},
    {"groupby", GroupBy},
    {"items", Items},
    {"join", JoinItems},
    {"last", Last},
    {"length", Count},
    {"list", List},
    {"map", Map},
    {"max", Extreme<true>},
    {"min", Extreme<false>},
    {"reject", Choose<false, false>},
    {"rejectattr", Choose<false, true>},
    {"reverse", Reverse},
    {"select", Choose<true, false>},
    {"selectattr", Choose<true, true>},
    {"slice", Slice},
    {"sort", Sort},
    {"sum", Sum},
    {"unique", Unique},
});

}  // namespace

std::span<const NamedBuiltin> SequenceFilters() { return kSequenceFilters; }

}  // namespace tokenfeed::jinja
