// Streams texts to tokenfeed, and prints the part of its text that each overflow window covers.
//
// usage: node windows.js ADDRESS

import grpc from '@grpc/grpc-js';
import protoLoader from '@grpc/proto-loader';
import assert from 'node:assert/strict';
import {Readable} from 'node:stream';
import {fileURLToPath} from 'node:url';
import {promisify} from 'node:util';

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
  return new TokenizerService(address, grpc.credentials.createInsecure());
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
client.close();
