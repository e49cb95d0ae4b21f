import assert from "node:assert/strict";
import { it } from "node:test";

import { AddTimeoutError } from "sendoff";

import { eventually } from "../support/servers.mjs";
import { SHORT_DEADLINE, counts, inEveryScene, numbered, only, range } from "./scene.mjs";

const addEach = (queue, jobs, error) => Promise.all(jobs.map(({ name, data, opts }) => assert.rejects(queue.add(name, data, opts), error)));

await inEveryScene((newScene) => {
  for (const when of ["at boot", "later"]) {
    it(`with Redis down ${when}, a job is stored by the deadline, and arrives once, unchanged and due on time`, async (t) => {
      const scene = newScene(t);
      const outbox = scene.outbox(SHORT_DEADLINE);
      const connected = when === "later" && (await scene.queue());
      await scene.break("kill");
      const queue = outbox.wrapQueue(connected || scene.unconnectedQueue());
      const data = { n: 1 };
      await assert.rejects(queue.add("job", data, { delay: 60_000 }), AddTimeoutError);
      data.n = 2;
      const [{ createdAt }] = scene.store.pending();
      assert.deepEqual(counts(await outbox.flush()), only({ failed: 1 }));

      await scene.mend();
      await scene.drain(outbox);
      const jobs = await queue.getDelayed();
      assert.deepEqual(jobs.map((job) => job.data), [{ n: 1 }]);
      // The outage lasted two deadlines or more, and none of it is added to the delay.
      assert.ok(jobs[0].timestamp + jobs[0].delay - Date.parse(createdAt) < 60_000 + 2 * SHORT_DEADLINE.addTimeoutMs);
    });
  }

  it("a job added before the first connection keeps the data that it was given", async (t) => {
    const scene = newScene(t);
    const queue = scene.outbox().wrapQueue(scene.unconnectedQueue());
    const data = { n: 0 };
    const adding = [queue.add("job", data), queue.addBulk([{ name: "job", data }])];
    data.n = 1;
    await Promise.all(adding);
    assert.deepEqual((await queue.getWaiting()).map((job) => job.data.n), [0, 0]);
  });

  for (const how of ["kill", "fill"]) {
    it(`no job expires in a long outage that fails fast (${how})`, async (t) => {
      const scene = newScene(t);
      const { outbox, queue } = await scene.wrapped({}, { connection: { enableOfflineQueue: false, maxRetriesPerRequest: 0 } });
      await scene.break(how);
      await addEach(queue, numbered(200), (error) => !(error instanceof AddTimeoutError));
      // As many as three minutes hold, at one every five seconds.
      for (const round of range(36)) assert.deepEqual(counts(await outbox.flush()), only({ failed: 50 }), `flush ${round}`);
      assert.deepEqual(scene.store.pending().map((entry) => entry.attempts), Array(200).fill(0));
      await scene.mend();
      await scene.drain(outbox);
      assert.equal(await queue.getWaitingCount(), 200);
    });
  }

  it("flushes that overlap while Redis is frozen run each job once", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped({ ...SHORT_DEADLINE, maxAttempts: 1 });
    await outbox.captureAll(scene.name, numbered(50, { removeOnComplete: true }), new Error("OOM"));
    const runs = await scene.work();
    await scene.break("freeze");
    const flushes = [];
    await eventually("two flushes to time out", () => flushes.push(outbox.flush()) && scene.heard.onFlush.length >= 2);
    await scene.mend();
    await Promise.all(flushes);
    await scene.drain(outbox);
    await queue.isPaused();
    assert.deepEqual(await runs(), range(50));
  });

  it("a job that timed out but arrived is not replayed, even after it ran and was removed", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped(SHORT_DEADLINE);
    const runs = await scene.work();
    await scene.break("freeze");
    await addEach(queue, numbered(50, { removeOnComplete: true }), AddTimeoutError);
    assert.equal(scene.store.pending().length, 50);
    await scene.mend();
    await queue.isPaused();
    assert.deepEqual(await runs(), range(50));
    await scene.drain(outbox);
    assert.deepEqual(await runs(), range(50));
    assert.equal(scene.heard.onJobRequeued.length, 50);
  });

  it("a flush that is under way when a timed-out job arrives does not add it again", async (t) => {
    const scene = newScene(t);
    const [outbox, bare] = [scene.outbox(SHORT_DEADLINE), await scene.queue()];
    const replays = t.mock.method(bare, "add").mock;
    const queue = outbox.wrapQueue(bare);
    const runs = await scene.work();
    await scene.break("freeze");
    await assert.rejects(queue.addBulk(numbered(20, { removeOnComplete: true })), AddTimeoutError);
    const markProcessed = scene.store.markProcessed.bind(scene.store);
    let gone;
    scene.store.markProcessed = (id) => (gone ??= runs()).then(() => markProcessed(id));
    await Promise.all([outbox.flush(), scene.mend()]);
    await scene.drain(outbox);
    assert.deepEqual(await runs(), range(20));
    assert.equal(scene.heard.onJobRequeued.length, 20);
    assert.equal(replays.callCount(), 0);
  });

  it("when the client gives up but Redis got the job, the replay finds it by its id", async (t) => {
    const scene = newScene(t);
    const { queue } = await scene.wrapped({}, { connection: { commandTimeout: 1000 } });
    const drainer = await scene.wrapped();
    await scene.break("freeze");
    await addEach(queue, numbered(50), /timed out/);
    await scene.mend();
    await eventually("the first tries", async () => (await drainer.queue.getWaitingCount()) === 50);
    assert.deepEqual(counts(await drainer.outbox.flush()), only({ requeued: 50 }));
    assert.equal(await drainer.queue.getWaitingCount(), 50);
  });
});
