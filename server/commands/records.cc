#include "server/commands/records.h"

#include <sys/stat.h>

#include <utility>

#include "core/base/status.h"
#include "core/text/utf8.h"
#include "server/commands/client.h"
#include "server/commands/terminal.h"

namespace tokenfeed::commands {
namespace {

using Take = absl::FunctionRef<absl::Status(const Texts&)>;

class RecordReader {
 public:
  RecordReader(const InputFlags& flags, Take take)
      : flags_(flags), take_(take), key_{flags.key.value_or("text")} {}

  absl::Status ReadArguments() {
    for (const std::string& argument : flags_.arguments) {
      TF_RETURN_IF_ERROR(Add({.line = static_cast<uint32_t>(texts_.places.size() + 1)},
                             Records::Value{Records::Kind::kText, argument}));
      struct stat facts{};
      if (stat(argument.c_str(), &facts) == 0 && S_ISREG(facts.st_mode)) {
        Complain("warning", Quoted(argument) + " is taken as text; to read the file, use --file");
      }
    }
    return Deliver();
  }

  absl::Status ReadFiles(const std::vector<std::string>& paths) {
    bool may_be_misread = !flags_.syntax && !flags_.key;
    return ReadBlocks(
        paths, flags_, {&key_, 1}, [&](const BlockPlace& place, const Records& records) {
          static_cast<BlockPlace&>(texts_) = place;
          for (size_t i = 0; i < records.size(); ++i) {
            const absl::Status fault = records.fault(i);
            TF_RETURN_IF_ERROR(
                Add(records.place(i),
                    fault.ok() ? absl::StatusOr<Records::Value>(records.value(i, 0)) : fault));
            if (place.file == kStandardInput && std::exchange(may_be_misread, false) &&
                texts_.texts[i].starts_with("{\"")) {
              Complain("warning",
                       "standard input is taken as text; for JSON, use --input-format jsonl");
            }
          }
          return Deliver();
        });
  }

 private:
  absl::Status Add(RecordPlace place, const absl::StatusOr<Records::Value>& value) {
    texts_.places.push_back(place);
    absl::Status fault = value.status();
    if (fault.ok() && !value->is_text())
      fault = InvalidArgument("the value of %s is not a string", Quoted(key_.name));
    if (fault.ok() && !utf8::IsValid(value->bytes))
      fault = InvalidArgument("the text is not valid UTF-8");
    if (!fault.ok()) return WithContext(texts_.PlaceOf(texts_.texts.size()), fault);
    texts_.texts.push_back(value->bytes);
    return absl::OkStatus();
  }

  absl::Status Deliver() {
    TF_RETURN_IF_ERROR(WithPlace(take_(texts_)));
    texts_.texts.clear();
    texts_.places.clear();
    return absl::OkStatus();
  }

  absl::Status WithPlace(const absl::Status& status) const {
    const std::optional<size_t> index = InputAtFault(status);
    return index ? WithContext(texts_.PlaceOf(*index), status) : status;
  }

  const InputFlags& flags_;
  Take take_;
  Key key_;
  Texts texts_;
};

}  // namespace

std::string Texts::PlaceOf(size_t index) const {
  if (file.empty()) return absl::StrFormat("argument %d", places[index].line);
  return DescribePlace(file, places[index], lines_before);
}

absl::Status ReadRecords(const InputFlags& flags, Take take) {
  RecordReader reader(flags, take);
  if (!flags.arguments.empty()) return reader.ReadArguments();
  return reader.ReadFiles(flags.files.empty() ? std::vector<std::string>{"-"} : flags.files);
}

}  // namespace tokenfeed::commands
