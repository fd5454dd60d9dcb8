import com.google.gson.Gson;
import com.google.gson.reflect.TypeToken;
import io.grpc.Grpc;
import io.grpc.InsecureChannelCredentials;
import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.grpc.stub.BlockingClientCall;
import java.nio.ByteOrder;
import java.nio.IntBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import tokenfeed.v1.*;
import tokenfeed.v1.TokenizerServiceGrpc.TokenizerServiceBlockingV2Stub;

/**
 * Streams texts to tokenfeed, and prints the part of its text that each overflow window covers.
 * Then sends a chat, and prints its text and the part that a model would be trained on.
 */
public final class Windows {
  // Balances calls over the replicas, and retries those that an overloaded or stopping one refuses.
  private static final String SERVICE_CONFIG = """
      {
        "loadBalancingConfig": [{"round_robin": {}}],
        "healthCheckConfig": {"serviceName": ""},
        "methodConfig": [{"name": [{}], "retryPolicy": {
          "maxAttempts": 5, "initialBackoff": "0.05s", "maxBackoff": "1s", "backoffMultiplier": 2,
          "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"]}}]
      }""";

  // gRPC retries no request that is larger than this.
  private static final long RETRY_BUFFER_BYTES = 65 << 20;

  private record Message(String role, String content) {}

  private static final List<Message> MESSAGES = List.of(
      new Message("user", "What is 🦊 in French?"), new Message("assistant", "C'est un renard."));

  private static final List<String> TEXTS =
      List.of("Größe zählt: the naïve café serves crème brûlée.",
          "A 🦊 and a 🐕 read 𝔊𝔬𝔱𝔥𝔦𝔠 in 東京.", "Short.");

  public static void main(String[] args) throws InterruptedException, StatusException {
    require(args.length == 1, "usage: Windows ADDRESS");
    ManagedChannel channel =
        Grpc.newChannelBuilder(args[0], InsecureChannelCredentials.create())
            .defaultServiceConfig(
                new Gson().fromJson(SERVICE_CONFIG, new TypeToken<Map<String, ?>>() {}))
            .perRpcBufferLimit(RETRY_BUFFER_BYTES)
            .retryBufferSize(4 * RETRY_BUFFER_BYTES) // For all the calls in flight.
            .build();
    try {
      var client =
          TokenizerServiceGrpc.newBlockingV2Stub(channel).withWaitForReady().withDeadlineAfter(
              1, TimeUnit.MINUTES);
      showWindows(client);
      showChat(client);
    } finally {
      channel.shutdownNow();
    }
  }

  private static void showWindows(TokenizerServiceBlockingV2Stub client)
      throws InterruptedException, StatusException {
    var stream = client.streamBatches();
    // The server reads only as fast as its batches are taken.
    new Thread(() -> send(stream)).start();

    int[] covered = new int[TEXTS.size()];
    while (stream.hasNext()) {
      EncodedBatch batch = stream.read().getBatch().getEncoded();
      IntBuffer ids = numbers(batch.getInputIds());
      IntBuffer offsets = numbers(batch.getOffsets());
      for (int row = 0; row < batch.getInputIndicesCount(); row++) {
        int input = (int) batch.getInputIndices(row);
        int from = batch.getRowOffsets(row);
        int to = batch.getRowOffsets(row + 1);
        int start = offsets.get(2 * from);
        int end = offsets.get(2 * to - 1);
        String slice = TEXTS.get(input).substring(start, end);
        System.out.printf("input %d window %d [%d, %d) %s%n", input, batch.getWindowIndices(row),
            start, end, slice);
        check(client, ids.slice(from, to - from), slice);
        covered[input] = end;
      }
    }
    for (int input = 0; input < TEXTS.size(); input++) {
      require(covered[input] == TEXTS.get(input).length(), "input " + input + " is not covered");
    }
  }

  /** Calls RenderChat. Encode, Collate, Pack and StreamBatches take the same input. */
  private static void showChat(TokenizerServiceBlockingV2Stub client) throws StatusException {
    RenderChatRequest.Builder request = RenderChatRequest.newBuilder();
    request.addInputsBuilder().getChatBuilder().setMessagesJson(new Gson().toJson(MESSAGES));
    request.getOptionsBuilder().setOffsetUnit(OffsetUnit.OFFSET_UNIT_UTF16_UNITS);
    RenderedChat chat = client.renderChat(request.build()).getChats(0);
    StringBuilder trained = new StringBuilder();
    for (Span span : chat.getTrainedList()) {
      trained.append(chat.getText(), span.getStart(), span.getEnd());
    }
    System.out.printf(
        "chat of %d tokens: %s%ntrained on: %s%n", chat.getTokens(), chat.getText(), trained);
    require(trained.toString().strip().startsWith(MESSAGES.get(1).content()),
        "the trained text is not the assistant's");
  }

  private static BatchPlan plan() {
    BatchPlan.Builder plan = BatchPlan.newBuilder().setBatchSize(4);
    plan.getOptionsBuilder()
        .addAllFields(List.of(Field.FIELD_IDS, Field.FIELD_OFFSETS))
        .setOffsetUnit(OffsetUnit.OFFSET_UNIT_UTF16_UNITS); // What Java's strings are sliced by.
    plan.getCollationBuilder()
        .setUnpadded(LengthLimit.newBuilder().setMaxLength(16))
        .setReturnOverflowing(true)
        .setStride(4);
    return plan.build();
  }

  private static void send(BlockingClientCall<StreamBatchesRequest, ?> stream) {
    try {
      stream.write(StreamBatchesRequest.newBuilder().setPlan(plan()).build());
      for (String text : TEXTS) {
        Input input = Input.newBuilder().setText(text).build();
        stream.write(StreamBatchesRequest.newBuilder().addInputs(input).build());
      }
      stream.halfClose();
    } catch (InterruptedException | StatusException error) {
      stream.cancel("sending failed", error);
    }
  }

  /** A view of an INT32 tensor. */
  private static IntBuffer numbers(Tensor tensor) {
    return tensor.getData().asReadOnlyByteBuffer().order(ByteOrder.LITTLE_ENDIAN).asIntBuffer();
  }

  /**
   * Compares a slice with what its ids decode to. Where a window's edge cuts a character, the slice
   * has all of it and the decoded text has U+FFFD.
   */
  private static void check(TokenizerServiceBlockingV2Stub client, IntBuffer ids, String slice)
      throws StatusException {
    TokenIds.Builder sequence = TokenIds.newBuilder();
    while (ids.hasRemaining()) {
      sequence.addIds(ids.get());
    }
    String decoded =
        client.decode(DecodeRequest.newBuilder().addSequences(sequence).build()).getTexts(0);
    int start = slice.offsetByCodePoints(0, decoded.startsWith("\uFFFD") ? 1 : 0);
    int end = slice.offsetByCodePoints(slice.length(), decoded.endsWith("\uFFFD") ? -1 : 0);
    require(slice.substring(start, end).equals(decoded.replace("\uFFFD", "")),
        "the slice \"" + slice + "\" is not its window's text, \"" + decoded + "\"");
  }

  private static void require(boolean condition, String message) {
    if (!condition) {
      throw new IllegalStateException(message);
    }
  }
}
