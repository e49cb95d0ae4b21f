// What the fallback adds to a healthy `add`: node bench/wrapped-add.mjs [--rounds 400] [--block 25] [--bytes 100]
import { parseArgs } from "node:util";

import { Queue as Queue5 } from "bullmq5";
import { Queue as Queue6 } from "bullmq6";
import { MemoryOutboxStore, createOutbox } from "sendoff";

import { startRedis } from "../tests/support/servers.mjs";

const WARM_UP_ROUNDS = 40;
const defaults = { rounds: "400", block: "25", bytes: "100" };
const { values } = parseArgs({
  options: Object.fromEntries(Object.entries(defaults).map(([name, value]) => [name, { type: "string", default: value }])),
});
const [rounds, block, bytes] = Object.keys(defaults).map((name) => {
  if (!/^[1-9]\d*$/.test(values[name])) throw new RangeError(`--${name} must be a whole number of 1 or more`);
  return Number(values[name]);
});
const data = { order: 42, note: "x".repeat(bytes) };

/** @param {number[]} numbers */
const median = (numbers) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1];

/**
 * Microseconds for each add, one awaited after another.
 * @param {() => Promise<unknown>} add
 */
async function timeBlock(add) {
  const times = [];
  for (let n = 0; n < block; n++) {
    const start = performance.now();
    await add();
    times.push((performance.now() - start) * 1000);
  }
  return times;
}

/**
 * All sides share one queue and connection. The control is a second bare side: its ratio shows the noise.
 * @param {Queue5 | Queue6} bare
 */
async function measure(bare) {
  const wrapped = createOutbox({ store: new MemoryOutboxStore() }).wrapQueue(bare);
  // As long as the fallback's own ids.
  let id = 1e15;
  const adds = [
    () => bare.add("job", data),
    () => wrapped.add("job", data),
    () => bare.add("job", data, { jobId: `control-${id++}` }),
    () => bare.add("job", data),
  ];
  const sides = adds.map((add) => ({ add, times: /** @type {number[]} */ ([]) }));
  for (let round = 0; round < WARM_UP_ROUNDS + rounds; round++) {
    // Each side takes each place in turn.
    for (let place = 0; place < sides.length; place++) {
      const side = sides[(round + place) % sides.length];
      const times = await timeBlock(side.add);
      if (round >= WARM_UP_ROUNDS) side.times.push(...times);
    }
  }
  return sides.map((side) => median(side.times));
}

const redis = await startRedis();
try {
  console.log(`The median add of ${rounds} blocks of ${block}, with ${JSON.stringify(data).length} bytes of data. The target is a ratio of 1.05 or less.`);
  for (const [version, Queue] of Object.entries({ 5: Queue5, 6: Queue6 })) {
    const queue = new Queue(`bench-${version}`, { connection: { host: "127.0.0.1", port: redis.port } });
    const [bare, wrapped, withId, control] = await measure(queue).finally(() => queue.close());
    const ratios = `ratio ${(wrapped / bare).toFixed(3)} (bare with a jobId: ${(withId / bare).toFixed(3)}, bare against bare: ${(control / bare).toFixed(3)})`;
    console.log(`BullMQ ${version}: bare ${bare.toFixed(1)} µs, wrapped ${wrapped.toFixed(1)} µs, ${ratios}`);
  }
} finally {
  await redis.stop();
}
