#include "server/calls/service.h"

#include "server/calls/protobuf_binding.h"
#include "server/handlers/operations.h"

namespace tokenfeed::server {

std::vector<Method> ServiceMethods(DataLoads* loads) {
  return {
      {kServiceName, "ListTokenizers", Bind(ListTokenizers)},
      {kServiceName, "Encode", Bind(Encode)},
      {kServiceName, "CountTokens", Bind(CountTokens)},
      {kServiceName, "Decode", Bind(Decode)},
      {kServiceName, "DecodeStream", BindStream(NewDecodeStream)},
      {kServiceName, "Collate", Bind(Collate)},
      {kServiceName, "Pack", Bind(Pack)},
      {kServiceName, "StreamBatches", BindStream(NewBatchStream)},
      {kServiceName, "ReadDataset", BindStream([loads] { return NewDatasetStream(loads); }),
       /*is_long=*/true},
      {kServiceName, "RenderChat", Bind(RenderChat)},
      {kServiceName, "ReadMixture", BindStream([loads] { return NewMixtureStream(loads); }),
       /*is_long=*/true},
      {kServiceName, "ListTokens", Bind(ListTokens)},
      {kServiceName, "Chunk", Bind(Chunk)},
  };
}

}  // namespace tokenfeed::server
