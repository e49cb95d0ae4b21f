// Does fetching 50 pending entries slow down as processed ones pile up?
//
//   node packages/sendoff/bench/store-fetch.mjs [--smoke]
import assert from "node:assert/strict";
import { parseArgs } from "node:util";

import { mongodb, postgres } from "./store-fetch-databases.mjs";

const { smoke } = parseArgs({ options: { smoke: { type: "boolean" } } }).values;
const SIZES = smoke ? [0, 2000] : [0, 10_000, 100_000, 500_000];
const PENDING = 50;
const [ROUNDS, CONTROL_ROUNDS] = smoke ? [5, 3] : [200, 11];
const request = { queues: ["emails"], limit: PENDING, leaseMs: 60_000 };

/** The median time of `fetch`, in milliseconds. As many rounds again go first, to warm up. */
async function median(rounds, fetch, undo) {
  const times = [];
  for (let round = 0; round < 2 * rounds; round++) {
    const start = performance.now();
    const entries = await fetch();
    times.push(performance.now() - start);
    assert.equal(entries.length, PENDING);
    await undo?.(entries.map(({ id }) => id));
  }
  return times.slice(rounds).sort((a, b) => a - b)[Math.floor(rounds / 2)];
}

async function measure(database) {
  const { store } = database;
  await store.setUp();
  for (let n = 0; n < PENDING; n++) {
    const job = { queueName: "emails", jobName: "receipt", data: { order: n } };
    await store.save({ id: `pending-${n}`, ...job, createdAt: new Date().toISOString(), attempts: 0 });
  }
  const load = () => store.loadPending(PENDING);
  // The first size is everyone's divisor, so it must not also pay for a cold start.
  await median(ROUNDS, load);

  const rows = [];
  let plans;
  for (const [step, processed] of SIZES.entries()) {
    await database.addProcessed(SIZES[step - 1] ?? 0, processed);
    const times = { load: await median(ROUNDS, load) };
    const indexed = await database.plan(load);
    times.claim = await median(Math.ceil(ROUNDS / 4), () => store.claimPending(request), store.release);
    await database.withoutIndex(async () => {
      times["load, no index"] = await median(CONTROL_ROUNDS, load);
      plans = { "With the index": indexed, "Without it": await database.plan(load) };
    });
    rows.push({ processed, times });
  }

  const columns = Object.keys(rows[0].times);
  const cell = (times, name) => `${(times[name] / rows[0].times[name]).toFixed(2)}× (${times[name].toFixed(2)} ms)`;
  console.log(`## ${database.name}\n\nMedian time for ${PENDING} pending entries, as a ratio to the first row.\n`);
  console.log(`| processed | ${columns.join(" | ")} |\n|${"---:|".repeat(columns.length + 1)}`);
  for (const { processed, times } of rows) {
    console.log(`| ${processed.toLocaleString("en")} | ${columns.map((name) => cell(times, name)).join(" | ")} |`);
  }
  for (const [title, plan] of Object.entries(plans)) console.log(`\n${title}, at the largest size:\n\n\`\`\`\n${plan}\n\`\`\``);
  console.log();
}

for (const open of [postgres, mongodb]) {
  const database = await open();
  try {
    await measure(database);
  } finally {
    await database.close();
  }
}
