import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { it } from "node:test";
import { fileURLToPath } from "node:url";

import { MemoryOutboxStore, createOutbox } from "sendoff";

import { root, startRedis } from "../support/servers.mjs";

it("a program written for bullmq-outbox compiles and runs", async (t) => {
  const cwd = fileURLToPath(new URL("drop-in", import.meta.url));
  execFileSync(process.execPath, [join(root, "node_modules/typescript/bin/tsc")], { cwd, stdio: "inherit" });
  const redis = await startRedis();
  t.after(() => redis.stop());
  const { heard, statuses, left, waiting } = JSON.parse(execFileSync(process.execPath, ["dist/program.js", redis.port], { cwd }));
  assert.deepEqual(heard.slice(0, 5), ["saved a", "saved b", "saved bad", "unsaved big", "saved c"]);
  assert.deepEqual(heard.slice(5).sort(), ["expired bad", "flushed 2 0 1 1", "requeued a", "requeued b"]);
  assert.deepEqual(statuses.sort(), ["1 five requeued", "2 six requeued", "3 plain expired", "4 theirs skipped"]);
  assert.deepEqual({ left, waiting }, { left: [1, 1], waiting: [1, 1] });
});

it("a bad option is refused by name", async () => {
  const store = new MemoryOutboxStore();
  assert.throws(() => createOutbox(), /store\.save is not a function/);
  assert.throws(() => createOutbox({ store: { save() {} } }), /store\.loadPending is not a function/);
  assert.throws(() => createOutbox({ store, addTimeoutMs: NaN }), /addTimeoutMs is NaN/);
  assert.throws(() => createOutbox({ store, maxAttempts: 0 }), /maxAttempts is 0/);
  assert.throws(() => createOutbox({ store }).start({ intervalMs: -1 }), /intervalMs is -1/);
  await assert.rejects(createOutbox({ store }).flush(-1), /limit is -1/);
});
