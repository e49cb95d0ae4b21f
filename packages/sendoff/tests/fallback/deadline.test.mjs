import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { it } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import { AddTimeoutError, MemoryOutboxStore, createOutbox } from "sendoff";

import { root } from "../support/servers.mjs";

it("each add gets its whole deadline, whatever came before it", async () => {
  const outbox = createOutbox({ store: new MemoryOutboxStore(), addTimeoutMs: 100 });
  const queue = outbox.wrapQueue({ name: "silent", add: () => new Promise(() => {}) });
  const waits = [0, 40, 80, 250].map(async (after) => {
    await sleep(after);
    const start = performance.now();
    await assert.rejects(queue.add("job", {}), AddTimeoutError);
    assert.ok(performance.now() - start >= 100);
  });
  await Promise.all(waits);
});

it("a deadline keeps the process alive while an add waits, and no longer", () => {
  const program = `
    const { MemoryOutboxStore, createOutbox } = require("sendoff");
    const add = (name) => (name === "hang" ? new Promise(() => {}) : Promise.resolve());
    const wrap = (addTimeoutMs) => createOutbox({ store: new MemoryOutboxStore(), addTimeoutMs }).wrapQueue({ name: "queue", add });
    wrap(3_600_000).add("job");
    const queue = wrap(50);
    queue.add("job").then(() => queue.add("hang")).catch((error) => console.log(error.name));`;
  assert.equal(execFileSync(process.execPath, ["-e", program], { cwd: root, encoding: "utf8", timeout: 60_000 }), "AddTimeoutError\n");
});
