// `tokenfeed export`. It writes the batches of an epoch, so its rows are those that ReadDataset
// gives.

#include <unistd.h>

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_join.h"

#include "core/base/status.h"
#include "core/dataset/loader.h"
#include "core/storage/object_store.h"
#include "server/commands/escapes.h"
#include "server/commands/input_files.h"
#include "server/corpus/corpus.h"
#include "server/corpus/exporter.h"
#include "server/corpus/workshop.h"

namespace tokenfeed::corpus {
namespace {

namespace fs = std::filesystem;
using commands::Grouped;

// As Megatron chooses it.
DataType MegatronType(const TokenizerInfo& info) {
  return info.id_limit < 65500 ? DataType::kUint16 : DataType::kInt32;
}

absl::StatusOr<BatchOptions> BatchOptionsOf(const ExportFlags& flags, const TokenizerInfo& info) {
  if (flags.append_eos && !info.eos_id)
    return InvalidArgument("--append-eos needs a tokenizer that has an end token");
  const std::optional<TokenId> eos = flags.append_eos ? info.eos_id : std::nullopt;
  BatchOptions batching{
      .batch_size = 1024, .max_batch_tokens = 1 << 20, .skip_bad_inputs = flags.skip_bad_inputs};
  if (flags.format == ExportFormat::kMegatron) {
    if (flags.packing.max_length > 0)
      return InvalidArgument("--max-length is for Parquet: Megatron cuts its documents itself");
    TF_ASSIGN_OR_RETURN(const Collator collator,
                        Collator::Create({.padding = Padding::kNone, .appended_eos_id = eos},
                                         {.id_type = MegatronType(info)}));
    batching.layout = Layout::Of(collator);
    return batching;
  }
  if (flags.packing.max_length == 0) return InvalidArgument("packed Parquet needs --max-length");
  PackingOptions packing = flags.packing;
  packing.appended_eos_id = eos;
  TF_ASSIGN_OR_RETURN(
      const Packer packer,
      Packer::Create(packing, {.fields = {Field::kIds, Field::kPositionIds, Field::kLabels}}));
  batching.layout = Layout::Of(packer);
  return batching;
}

struct Totals {
  uint64_t rows = 0;
  uint64_t empty_rows = 0;
  uint64_t tokens = 0;
  uint64_t labels = 0;
};

absl::StatusOr<Totals> WriteBatches(const Epoch& epoch, const Layout& layout, Exporter& exporter) {
  commands::ProgressLine progress;
  InlineExecutor this_thread;
  Totals totals;
  for (uint64_t index = 0; index < epoch.batches(); ++index) {
    progress.Show("writing", index, epoch.batches(), Grouped(totals.rows) + " rows");
    TF_ASSIGN_OR_RETURN(const StoredBatch batch, epoch.Find(index));
    TF_ASSIGN_OR_RETURN(RecordRows rows, epoch.Read(batch));
    for (const Excerpt& excerpt : rows.parts[0].excerpts) {
      if (!layout.packs() && excerpt.source.any_part_excluded) {
        Buffer<StoredInput> room;
        TF_ASSIGN_OR_RETURN(const StoredRecord record,
                            epoch.tokens().At(excerpt.input_index, room));
        return InvalidArgument(
            "%s has tokens that are excluded from loss, and Megatron's files cannot say so; use "
            "--format parquet, or for chats --loss all",
            epoch.tokens().PlaceOf(record));
      }
      totals.labels += CountLabels(excerpt.source, excerpt.range);
      totals.empty_rows += excerpt.length() == 0 ? 1 : 0;
    }
    TF_ASSIGN_OR_RETURN(Layout::Tensors tensors,
                        layout.Write(std::move(rows.parts[0]), this_thread));
    TF_RETURN_IF_ERROR(exporter.Add(tensors));
    totals.rows += batch.extent.rows;
    totals.tokens += batch.extent.tokens;
  }
  TF_RETURN_IF_ERROR(exporter.Finish());
  return totals;
}

absl::Status ReportSkipped(const Epoch& epoch) {
  for (uint64_t number = 0; number < epoch.skipped(); ++number) {
    TF_ASSIGN_OR_RETURN(const SkippedInput skipped, epoch.Skipped(number));
    commands::Complain("skipped", skipped.reason);
  }
  return absl::OkStatus();
}

std::string Summary(const Epoch& epoch, const Totals& totals,
                    const std::vector<std::string>& outputs) {
  std::string out = absl::StrFormat("Wrote %s %s of %s tokens to %s.\nRecords: %s. Skipped: %s.",
                                    Grouped(totals.rows - totals.empty_rows),
                                    epoch.stats() ? "rows" : "documents", Grouped(totals.tokens),
                                    commands::Visible(absl::StrJoin(outputs, " and ")),
                                    Grouped(epoch.records()), Grouped(epoch.skipped()));
  if (const std::optional<PackingStats> stats = epoch.stats()) {
    return out + absl::StrFormat(" Tokens cut off or skipped: %s. Rows are %.2f%% full.\n",
                                 Grouped(stats->dropped_tokens), 100 * stats->efficiency);
  }
  return out + absl::StrFormat(" Left out as empty: %s.\n", Grouped(totals.empty_rows));
}

}  // namespace

absl::Status Export(const ExportFlags& flags, const server::NamedTokenizer& tokenizer) {
  if (IsUrl(flags.output) || !fs::path(flags.output).has_filename())
    return InvalidArgument("--output must end in a file's name, on this machine");
  Workshop workshop(tokenizer);
  const TokenizerInfo& info = workshop.served().info();
  EpochSpec spec{.files = flags.data.files, .shuffle_seed = flags.shuffle_seed};
  TF_ASSIGN_OR_RETURN(spec.recipe, workshop.RecipeFor(flags.data));
  TF_ASSIGN_OR_RETURN(spec.batching, BatchOptionsOf(flags, info));
  TF_ASSIGN_OR_RETURN(const auto storage, commands::StorageOf(spec.files));

  const bool is_megatron = flags.format == ExportFormat::kMegatron;
  const std::vector<std::string> outputs =
      is_megatron ? std::vector{flags.output + ".bin", flags.output + ".idx"}
                  : std::vector{flags.output};
  for (const std::string& output : outputs) {
    if (std::error_code error; fs::exists(output, error))
      return Error(absl::StatusCode::kAlreadyExists, "%s exists already", output);
  }
  // The outputs are written in this folder, and renamed only once they are complete. If a killed
  // run left the folder, it is reused.
  const fs::path work = flags.output + ".tokenfeed-partial";
  std::error_code error;
  fs::create_directory(work, error);
  if (error) return absl::ErrnoToStatus(error.value(), flags.output);
  const absl::Cleanup clear_away = [&] { fs::remove_all(work, error); };
  CacheFolder cache(work, INT64_MAX, Warn);
  TF_ASSIGN_OR_RETURN(const auto epoch,
                      LoadEpoch(spec, {*storage, cache, workshop.encoders(), workshop}));
  workshop.EndProgress();
  TF_RETURN_IF_ERROR(ReportSkipped(*epoch));

  const auto draft = [&](size_t i) { return work / std::to_string(i); };
  TF_ASSIGN_OR_RETURN(const auto exporter,
                      is_megatron ? NewMegatronExporter(draft(0), draft(1), MegatronType(info))
                                  : NewParquetExporter(draft(0)));
  TF_ASSIGN_OR_RETURN(const Totals totals, WriteBatches(*epoch, *spec.batching.layout, *exporter));
  if (totals.tokens == 0) return InvalidArgument("no record leaves a token to write");
  if (totals.labels == 0)
    return InvalidArgument(
        "no token has a label; for a chat, the first --key names the messages that are trained");
  for (size_t i = 0; i < outputs.size(); ++i) {
    fs::rename(draft(i), outputs[i], error);
    if (error) return absl::ErrnoToStatus(error.value(), outputs[i]);
  }
  return commands::Output(STDOUT_FILENO).Write(Summary(*epoch, totals, outputs));
}

}  // namespace tokenfeed::corpus
