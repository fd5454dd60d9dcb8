// The service's operations. service.proto says what each does.

#pragma once

#include <memory>

#include "absl/status/statusor.h"

#include "server/handlers/operation.h"
#include "server/messages/requests.h"
#include "server/messages/responses.h"

namespace tokenfeed::server {

class DataLoads;

template <typename Response>
using Answer = absl::StatusOr<Planned<Response>>;

Answer<TokenizerList> ListTokenizers(const v1::ListTokenizersRequest& request, const Call& call);
Answer<TokenList> ListTokens(const v1::ListTokensRequest& request, const Call& call);
Answer<Encodings> Encode(const WithInputs<v1::EncodeRequest>& request, const Call& call);
Answer<TokenCounts> CountTokens(const WithInputs<v1::CountTokensRequest>& request,
                                const Call& call);
Answer<ChatReports> RenderChat(const WithInputs<v1::RenderChatRequest>& request, const Call& call);
Answer<DecodedTexts> Decode(const WithSequences& request, const Call& call);
Answer<ChunkedInputs> Chunk(const WithInputs<v1::ChunkRequest>& request, const Call& call);
Answer<CollatedInputs> Collate(const WithInputs<v1::CollateRequest>& request, const Call& call);
Answer<PackedInputs> Pack(const WithInputs<v1::PackRequest>& request, const Call& call);

using PieceStream = StreamOf<v1::DecodeStreamRequest, DecodedPiece>;
using BatchStream = StreamOf<WithInputs<v1::StreamBatchesRequest>, BatchEvent>;
using EpochStream = StreamOf<v1::ReadDatasetRequest, DatasetEvent>;
using MixtureStream = StreamOf<v1::ReadMixtureRequest, MixtureEvent>;

std::unique_ptr<PieceStream> NewDecodeStream();
std::unique_ptr<BatchStream> NewBatchStream();
// `loads` is null if the server has no data root.
std::unique_ptr<EpochStream> NewDatasetStream(DataLoads* loads);
std::unique_ptr<MixtureStream> NewMixtureStream(DataLoads* loads);

}  // namespace tokenfeed::server
