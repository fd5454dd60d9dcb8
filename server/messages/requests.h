// Requests as the operations take them, whichever transport they came by.

#pragma once

#include <cstddef>
#include <vector>

#include "core/chat/chat.h"
#include "core/tokenizer/input.h"
#include "tokenfeed/v1/service.pb.h"

namespace tokenfeed::server {

// A chat, and its position among the request's inputs.
struct PlacedChat {
  size_t position = 0;
  Chat chat;
};

struct InputList {
  std::vector<Input> inputs;
  // The chats, and the positions of inputs that have no kind set. Each of these has an empty
  // TokenIds as a placeholder in `inputs`, so that positions there match the request's.
  std::vector<PlacedChat> chats;
  std::vector<size_t> unset;
};

// A request whose `inputs` field is in `list` instead of `message`. The texts are views of the
// bytes that the request was parsed from.
template <typename Message>
struct WithInputs {
  Message message;
  InputList list;
};

// A DecodeRequest whose `sequences` field is kept here instead of in `message`.
struct WithSequences {
  v1::DecodeRequest message;
  std::vector<TokenIds> sequences;
};

}  // namespace tokenfeed::server
