// Streams texts to tokenfeed, and prints the part of its text that each overflow window covers.
// Then sends a chat, and prints its text and the part that a model would be trained on.
//
// usage: node windows.js ADDRESS

import grpc from '@grpc/grpc-js';
import protoLoader from '@grpc/proto-loader';
import assert from 'node:assert/strict';
import {Readable} from 'node:stream';
import {fileURLToPath} from 'node:url';
import {promisify} from 'node:util';

// Balances calls over the replicas, and retries those that an overloaded or stopping one refuses.
const serviceConfig = `{
  "loadBalancingConfig": [{"round_robin": {}}],
  "healthCheckConfig": {"serviceName": ""},
  "methodConfig": [{"name": [{}], "retryPolicy": {
    "maxAttempts": 5, "initialBackoff": "0.05s", "maxBackoff": "1s", "backoffMultiplier": 2,
    "retryableStatusCodes": ["UNAVAILABLE", "CANCELLED"]}}]
}`;

// gRPC retries no request that is larger than this.
const retryBufferBytes = 65 << 20;

const messages = [
  {role: 'user', content: 'What is 🦊 in French?'},
  {role: 'assistant', content: 'C\'est un renard.'},
];

const texts = [
  'Größe zählt: the naïve café serves crème brûlée.',
  'A 🦊 and a 🐕 read 𝔊𝔬𝔱𝔥𝔦𝔠 in 東京.',
  'Short.',
];

const plan = {
  batchSize: 4,
  options: {
    fields: ['FIELD_IDS', 'FIELD_OFFSETS'],
    offsetUnit: 'OFFSET_UNIT_UTF16_UNITS',  // What JavaScript's strings are sliced by.
  },
  collation: {unpadded: {maxLength: 16}, returnOverflowing: true, stride: 4},
};

function connect(address) {
  const includeDirs = [fileURLToPath(new URL('../../../proto', import.meta.url))];
  const api = protoLoader.loadSync('tokenfeed/v1/service.proto', {includeDirs, longs: Number});
  const {TokenizerService} = grpc.loadPackageDefinition(api).tokenfeed.v1;
  return new TokenizerService(address, grpc.credentials.createInsecure(), {
    'grpc.service_config': serviceConfig,
    'grpc.per_rpc_retry_buffer_size': retryBufferBytes,
    'grpc.retry_buffer_size': 4 * retryBufferBytes,  // For all the calls in flight.
  });
}

// Copies an INT32 tensor, whose bytes may not be aligned for a view.
function numbers(tensor) {
  return new Int32Array(new Uint8Array(tensor.data).buffer);
}

// Compares a slice with what its ids decode to. Where a window's edge cuts a character, the slice
// has all of it and the decoded text has U+FFFD.
async function check(client, ids, slice) {
  const reply = await promisify(client.decode).call(client, {sequences: [{ids: [...ids]}]});
  const [decoded] = reply.texts;
  const whole = [...slice];
  if (decoded.startsWith('\uFFFD')) whole.shift();
  if (decoded.endsWith('\uFFFD')) whole.pop();
  assert.equal(whole.join(''), decoded.replaceAll('\uFFFD', ''));
}

// Calls RenderChat. Encode, Collate, Pack and StreamBatches take the same input.
async function showChat(client) {
  const request = {
    inputs: [{chat: {messagesJson: JSON.stringify(messages)}}],
    options: {offsetUnit: 'OFFSET_UNIT_UTF16_UNITS'},
  };
  const reply = await promisify(client.renderChat).call(client, request);
  const [chat] = reply.chats;
  const trained = chat.trained.map((span) => chat.text.slice(span.start, span.end)).join('');
  console.log(`chat of ${chat.tokens} tokens: ${chat.text}\ntrained on: ${trained}`);
  assert.ok(
      trained.trim().startsWith(messages[1].content), 'the trained text is not the assistant\'s');
}

assert.equal(process.argv.length, 3, 'usage: node windows.js ADDRESS');
const client = connect(process.argv[2]);
const stream =
    client.streamBatches(new grpc.Metadata({waitForReady: true}), {deadline: Date.now() + 60000});
// The server reads only as fast as its batches are taken, and a pipe keeps to that pace.
Readable.from([{plan}, ...texts.map((text) => ({inputs: [{text}]}))]).pipe(stream);

const covered = [];
for await (const response of stream) {
  const batch = response.batch.encoded;
  const [ids, offsets] = [numbers(batch.inputIds), numbers(batch.offsets)];
  for (const [row, input] of batch.inputIndices.entries()) {
    const [from, to] = batch.rowOffsets.slice(row, row + 2);
    const [start, end] = [offsets[2 * from], offsets[2 * to - 1]];
    const slice = texts[input].slice(start, end);
    console.log(`input ${input} window ${batch.windowIndices[row]} [${start}, ${end}) ${slice}`);
    await check(client, ids.subarray(from, to), slice);
    covered[input] = end;
  }
}
assert.deepEqual(covered, texts.map((text) => text.length));
await showChat(client);
client.close();
