import assert from "node:assert/strict";
import { it } from "node:test";

import { eventually } from "../support/servers.mjs";
import { counts, inEveryScene, numbered, only, range } from "./scene.mjs";

const outage = new Error("Connection is closed.");

await inEveryScene((newScene) => {
  it("a flush replays at most its limit, oldest first", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    for (const n of range(5)) await outbox.capture(scene.name, "job", { n }, undefined, outage);
    assert.deepEqual(counts(await outbox.flush(3)), only({ requeued: 3 }));
    assert.deepEqual((await queue.getWaiting()).map((job) => job.data.n), [0, 1, 2]);
  });

  it("a replay never captures itself, while a live failure during the flush is captured", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    outbox.registerQueue(queue);
    await scene.break("fill");
    await assert.rejects(queue.add("old", {}), /OOM/);
    const markFailed = scene.store.markFailed.bind(scene.store);
    scene.store.markFailed = (failure) => queue.add("live", {}).catch(() => markFailed(failure));
    assert.deepEqual(counts(await outbox.flush()), only({ failed: 1 }));
    assert.deepEqual(scene.store.pending().map((entry) => entry.jobName), ["old", "live"]);
  });

  it("older entries of another service's queue are skipped, and block nothing", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    await outbox.captureAll("theirs", numbered(50), outage);
    const theirs = scene.store.pending();
    await outbox.captureAll(scene.name, numbered(100), outage);
    for (const round of range(2)) assert.deepEqual(counts(await outbox.flush(50)), only({ requeued: 50, skipped: 50 }), `flush ${round}`);
    assert.equal(await queue.getWaitingCount(), 100);
    assert.deepEqual(scene.store.pending(), theirs);
  });

  it("a queue that cannot be reached does not hold back the others", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    const closed = outbox.wrapQueue(await scene.queue({ name: "closed" }));
    await closed.close();
    await outbox.captureAll("closed", numbered(10), outage);
    await outbox.captureAll(scene.name, numbered(10), outage);
    assert.deepEqual(counts(await outbox.flush(5)), only({ requeued: 5, failed: 5 }));
    assert.equal(await queue.getWaitingCount(), 5);
  });

  it("a job that Redis keeps refusing expires after maxAttempts, and blocks no other", async (t) => {
    const scene = newScene(t);
    const { outbox } = await scene.wrapped({ maxAttempts: 2 });
    await outbox.capture(scene.name, "bad", {}, { jobId: "7" }, outage);
    await outbox.capture(scene.name, "good", {}, {}, outage);
    assert.deepEqual(counts(await outbox.flush()), only({ failed: 1, requeued: 1 }));
    assert.deepEqual(counts(await outbox.flush()), only({ expired: 1 }));
    assert.deepEqual(counts(await outbox.flush()), only({}));
    const [{ id, lastError }] = scene.store.expired();
    assert.match(lastError, /cannot be integers/);
    assert.deepEqual(scene.heard.onJobExpired, [{ id, queueName: scene.name, jobName: "bad", attempts: 2, lastError }]);
  });

  it("a replay that the store fails to note counts as requeued, and runs once", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped({ maxAttempts: 1 });
    const runs = await scene.work();
    await outbox.captureAll(scene.name, numbered(1, { removeOnComplete: true }), outage);
    scene.store.markProcessed = async (id) => {
      await scene.store.release?.([id]);
      throw new Error("broken");
    };
    for (const round of range(2)) {
      assert.deepEqual(counts(await outbox.flush()), only({ requeued: 1 }));
      assert.equal(scene.heard.onSaveFailed[round].storeError, "broken");
      assert.deepEqual(await runs(), [0]);
    }
    assert.equal(await queue.getCompletedCount(), 0);
  });

  it("flushes in one process take turns, and do not pile up", async (t) => {
    const scene = newScene(t);
    const { outbox } = await scene.wrapped();
    await outbox.captureAll(scene.name, numbered(10), outage);
    const results = await Promise.all(range(5).map(() => outbox.flush()));
    assert.deepEqual(results.map((result) => result.requeued), [10, 0, 0, 0, 0]);
    assert.equal(scene.heard.onFlush.length, 2);
  });

  it("two outboxes that flush one store at once run each job once", async (t) => {
    const scene = newScene(t);
    const [first, second] = [await scene.wrapped(), await scene.wrapped()];
    const runs = await scene.work();
    await scene.refuse(() => first.queue.addBulk(numbered(100, { removeOnComplete: true })));
    // The second holds what it loaded until the first's jobs have run and are gone.
    const slow = await scene.queue();
    const add = slow.add.bind(slow);
    let gone;
    slow.add = async (...job) => (await (gone ??= flushing.then(runs))) && add(...job);
    second.outbox.registerQueue(slow);
    const flushing = first.outbox.flush(50);
    await second.outbox.flush(50);
    await scene.drain(first.outbox);
    assert.deepEqual(await runs(), range(100));
    if (scene.store.claimPending) assert.equal(scene.heard.onJobRequeued.length, 100);
  });

  it("a delay counts from the first try", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    t.mock.timers.enable({ apis: ["Date"], now: Date.now() });
    const dueAt = Date.now() + 60_000;
    await scene.refuse(() => queue.add("overdue", {}, { delay: 5000 }));
    await scene.refuse(() => queue.add("later", {}, { delay: 60_000 }));
    t.mock.timers.tick(8000);
    await outbox.flush();
    assert.deepEqual((await queue.getWaiting()).map((job) => job.name), ["overdue"]);
    assert.deepEqual((await queue.getDelayed()).map((job) => job.timestamp + job.delay), [dueAt]);
  });

  it("the drain loop outlives a failing store, stops, and starts again", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    await outbox.captureAll(scene.name, numbered(3), outage);
    t.mock.method(scene.store, "loadPending", () => Promise.reject(new Error("broken")), { times: 2 });
    const errors = [];
    outbox.start({ intervalMs: 5, onError: (error) => errors.push(error.message) });
    await eventually("three jobs", async () => (await queue.getWaitingCount()) === 3);
    assert.deepEqual(errors, ["broken", "broken"]);

    await outbox.stop();
    await outbox.captureAll(scene.name, numbered(9), outage);
    const flushes = scene.heard.onFlush.length;
    await scene.command("blpop", "nothing", "0.05");
    assert.equal(scene.heard.onFlush.length, flushes);

    // A backlog does not wait for the interval.
    outbox.start({ intervalMs: 3_600_000, limit: 2 });
    await eventually("twelve jobs", async () => (await queue.getWaitingCount()) === 12);
  });
});
