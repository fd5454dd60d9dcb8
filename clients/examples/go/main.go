// Streams texts to tokenfeed, and prints the part of its text that each overflow window covers.
// Then sends a chat, and prints its text and the part that a model would be trained on.
//
// usage: windows ADDRESS
package main

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // Without it, healthCheckConfig has no effect.

	pb "example.com/windows/gen/tokenfeed/v1"
)

// Balances calls over the replicas, and retries those that an overloaded or stopping one refuses.
const serviceConfig = `{
  "loadBalancingConfig": [{"round_robin": {}}],
  "healthCheckConfig": {"serviceName": ""},
  "methodConfig": [{"name": [{}], "retryPolicy": {
    "maxAttempts": 5, "initialBackoff": "0.05s", "maxBackoff": "1s", "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"]}}]
}`

// gRPC retries no request that is larger than this.
const retryBufferBytes = 65 << 20

// A struct keeps its keys in order, which a template may show. A map would sort them.
type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

var messages = []message{
	{Role: "user", Content: "What is 🦊 in French?"},
	{Role: "assistant", Content: "C'est un renard."},
}

var texts = []string{
	"Größe zählt: the naïve café serves crème brûlée.",
	"A 🦊 and a 🐕 read 𝔊𝔬𝔱𝔥𝔦𝔠 in 東京.",
	"Short.",
}

var plan = &pb.BatchPlan{
	BatchSize: 4,
	Options: &pb.EncodeOptions{
		Fields:     []pb.Field{pb.Field_FIELD_IDS, pb.Field_FIELD_OFFSETS},
		OffsetUnit: pb.OffsetUnit_OFFSET_UNIT_UTF8_BYTES, // What Go's strings are sliced by.
	},
	Layout: &pb.BatchPlan_Collation{Collation: &pb.CollationOptions{
		Length:            &pb.CollationOptions_Unpadded{Unpadded: &pb.LengthLimit{MaxLength: 16}},
		ReturnOverflowing: true,
		Stride:            4,
	}},
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: windows ADDRESS")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(address string) error {
	connection, err := grpc.NewClient(address,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithDefaultCallOptions(grpc.MaxRetryRPCBufferSize(retryBufferBytes)))
	if err != nil {
		return err
	}
	defer connection.Close()
	client := pb.NewTokenizerServiceClient(connection)
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()

	if err := showWindows(ctx, client); err != nil {
		return err
	}
	return showChat(ctx, client)
}

func showWindows(ctx context.Context, client pb.TokenizerServiceClient) error {
	stream, err := client.StreamBatches(ctx, grpc.WaitForReady(true))
	if err != nil {
		return err
	}
	go send(stream) // The server reads only as fast as its batches are taken.

	covered := make([]int, len(texts))
	for {
		response, err := stream.Recv()
		if err == io.EOF {
			break
		} else if err != nil {
			return err
		}
		batch := response.GetBatch().GetEncoded()
		ids, offsets := numbers(batch.InputIds), numbers(batch.Offsets)
		for row, input := range batch.InputIndices {
			from, to := batch.RowOffsets[row], batch.RowOffsets[row+1]
			start, end := offsets[2*from], offsets[2*to-1]
			slice := texts[input][start:end]
			fmt.Printf("input %d window %d [%d, %d) %s\n", input, batch.WindowIndices[row], start, end, slice)
			if err := check(ctx, client, ids[from:to], slice); err != nil {
				return err
			}
			covered[input] = int(end)
		}
	}
	for input, text := range texts {
		if covered[input] != len(text) {
			return fmt.Errorf("the windows of input %d end at %d of %d", input, covered[input], len(text))
		}
	}
	return nil
}

// showChat calls RenderChat. Encode, Collate, Pack and StreamBatches take the same input.
func showChat(ctx context.Context, client pb.TokenizerServiceClient) error {
	messagesJSON, err := json.Marshal(messages)
	if err != nil {
		return err
	}
	reply, err := client.RenderChat(ctx, &pb.RenderChatRequest{
		Inputs:  []*pb.Input{{Kind: &pb.Input_Chat{Chat: &pb.Chat{MessagesJson: string(messagesJSON)}}}},
		Options: &pb.EncodeOptions{OffsetUnit: pb.OffsetUnit_OFFSET_UNIT_UTF8_BYTES},
	})
	if err != nil {
		return err
	}
	chat, trained := reply.Chats[0], ""
	for _, span := range chat.Trained {
		trained += chat.Text[span.Start:span.End]
	}
	fmt.Printf("chat of %d tokens: %s\ntrained on: %s\n", chat.Tokens, chat.Text, trained)
	if !strings.HasPrefix(strings.TrimSpace(trained), messages[1].Content) {
		return fmt.Errorf("the trained text %q is not the assistant's", trained)
	}
	return nil
}

// send leaves errors to Recv, which has the stream's status.
func send(stream pb.TokenizerService_StreamBatchesClient) {
	defer stream.CloseSend()
	if stream.Send(&pb.StreamBatchesRequest{Plan: plan}) != nil {
		return
	}
	for _, text := range texts {
		inputs := []*pb.Input{{Kind: &pb.Input_Text{Text: text}}}
		if stream.Send(&pb.StreamBatchesRequest{Inputs: inputs}) != nil {
			return
		}
	}
}

// numbers reads an INT32 tensor that has no negative values.
func numbers(tensor *pb.Tensor) []uint32 {
	values := make([]uint32, len(tensor.Data)/4)
	for i := range values {
		values[i] = binary.LittleEndian.Uint32(tensor.Data[4*i:])
	}
	return values
}

// check compares a slice with what its ids decode to. Where a window's edge cuts a character, the
// slice has all of it and the decoded text has U+FFFD.
func check(ctx context.Context, client pb.TokenizerServiceClient, ids []uint32, slice string) error {
	reply, err := client.Decode(ctx, &pb.DecodeRequest{Sequences: []*pb.TokenIds{{Ids: ids}}})
	if err != nil {
		return err
	}
	decoded, whole := reply.Texts[0], []rune(slice)
	if strings.HasPrefix(decoded, "\uFFFD") {
		whole = whole[1:]
	}
	if strings.HasSuffix(decoded, "\uFFFD") {
		whole = whole[:len(whole)-1]
	}
	if string(whole) != strings.Trim(decoded, "\uFFFD") {
		return fmt.Errorf("the slice %q is not its window's text, %q", slice, decoded)
	}
	return nil
}
