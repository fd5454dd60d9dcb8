// Requests as the operations take them, whichever transport they came by.

#pragma once

#include <cstddef>
#include <vector>

#include "core/chat/chat.h"
#include "core/tokenizer/input.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

struct PlacedChat {
  size_t position = 0;
  Chat chat;
};

struct InputList {
  std::vector<Input> inputs;
  // Chats, and the positions of inputs that have no kind set. Both stand in `inputs` as empty lists
  // of ids.
  std::vector<PlacedChat> chats;
  std::vector<size_t> unset;
};

// A message whose `inputs` are kept beside it, as views of the bytes that it was read from.
template <typename Message>
struct WithInputs {
  Message message;
  InputList list;
};

// A DecodeRequest, whose `sequences` are kept beside it.
struct WithSequences {
  v1::DecodeRequest message;
  std::vector<TokenIds> sequences;
};

}  // namespace tokenfeed::server
