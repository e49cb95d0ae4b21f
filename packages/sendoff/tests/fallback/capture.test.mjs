import assert from "node:assert/strict";
import { it } from "node:test";

import { counts, inEveryScene, numbered, only, range } from "./scene.mjs";

const fail = () => {
  throw new Error("broken");
};

await inEveryScene((newScene) => {
  it("a healthy add returns its job and stores nothing", async (t) => {
    const scene = newScene(t);
    const { queue } = await scene.wrapped();
    const data = { at: new Date(0) };
    const job = await queue.add("job", data, Object.freeze({ attempts: 3 }));
    assert.equal(job.data, data);
    assert.equal((await queue.getJob(job.id)).opts.attempts, 3);
    assert.equal((await queue.add("job", {}, { jobId: "mine" })).id, "mine");
    assert.equal((await queue.addBulk(numbered(3))).length, 3);
    assert.equal(await queue.getWaitingCount(), 5);
    assert.ok(queue instanceof scene.bullmq.Queue);
    assert.deepEqual(scene.store.pending(), []);
  });

  it("a refused add rethrows the original error, and its job is stored and replayed", async (t) => {
    const scene = newScene(t);
    let original;
    class Watched extends scene.bullmq.Queue {
      add = (...job) => super.add(...job).catch((error) => Promise.reject((original = error)));
    }
    const { outbox, queue } = await scene.wrapped({ generateId: () => "7" }, { Queue: Watched });
    await scene.break("fill");
    await assert.rejects(queue.add("welcome", { to: "é😀\0" }, { attempts: 4 }), (error) => error === original);
    const named = { id: "7", queueName: scene.name, jobName: "welcome" };
    assert.deepEqual(scene.heard.onJobSaved, [{ ...named, error: original.message }]);

    await scene.mend();
    assert.deepEqual(await outbox.flush(), { ...only({ requeued: 1 }), details: [{ ...named, status: "requeued" }] });
    const [job] = await queue.getWaiting();
    assert.deepEqual([job.name, job.data, job.opts.attempts], ["welcome", { to: "é😀\0" }, 4]);
    const [{ ageMs, ...requeued }] = scene.heard.onJobRequeued;
    assert.ok(ageMs >= 0);
    assert.deepEqual(requeued, { ...named, attempts: 0 });
    assert.deepEqual(scene.heard.onFlush, [only({ requeued: 1 })]);
    assert.deepEqual(scene.store.pending(), []);
  });

  it("a failed addBulk stores every job", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    await scene.refuse(() => queue.addBulk(numbered(20)));
    assert.deepEqual(counts(await outbox.flush()), only({ requeued: 20 }));
    assert.deepEqual(await (await scene.work())(), range(20));
  });

  it("a child comes back without its parent", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    const parent = await queue.add("parent", {});
    await scene.refuse(() => queue.add("child", {}, { parent: { id: parent.id, queue: queue.qualifiedName }, failParentOnFailure: true }));
    assert.deepEqual(Object.keys(scene.store.pending()[0].opts), ["jobId"]);
    await parent.remove();
    await outbox.flush();
    assert.deepEqual((await queue.getWaiting()).map((job) => [job.name, job.parentKey]), [["child", undefined]]);
  });

  it("the payload and options are stored as they were when add was called", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    const [data, opts] = [{ items: [1] }, { jobId: "first", deduplication: { id: "one" } }];
    await scene.refuse(() => {
      const adding = queue.add("job", data, opts);
      data.items.push(2);
      opts.jobId = "second";
      opts.deduplication.id = "two";
      return adding;
    });
    await outbox.flush();
    const job = await queue.getJob("first");
    assert.deepEqual([job.data, job.deduplicationId], [{ items: [1] }, "one"]);
  });

  it("the queue's default options travel with the job", async (t) => {
    const scene = newScene(t);
    const { queue } = await scene.wrapped({}, { defaultJobOptions: { attempts: 7, keepLogs: 1 } });
    await scene.refuse(() => queue.add("job", {}, { keepLogs: 2 }));
    const drainer = scene.outbox();
    drainer.registerQueue(await scene.queue());
    await drainer.flush();
    const [{ opts }] = await queue.getWaiting();
    assert.deepEqual([opts.attempts, opts.keepLogs], [7, 2]);
  });

  it("errors in the job itself are not stored", async (t) => {
    const scene = newScene(t);
    const { queue } = await scene.wrapped();
    const bad = [{ jobId: "7" }, { jobId: 7 }, { jobId: "0" }, { jobId: "a:b" }, { priority: 1.5 }, { priority: 2 ** 30 }];
    bad.push({ sizeLimit: 1 }, { deduplication: {} }, { parent: { id: "none", queue: queue.qualifiedName } });
    for (const opts of bad) {
      await assert.rejects(queue.add("job", {}, opts));
      assert.deepEqual(scene.store.pending(), [], JSON.stringify(opts));
    }
    const cycle = {};
    cycle.self = cycle;
    for (const data of [{ n: 1n }, cycle]) await assert.rejects(queue.add("job", data), TypeError);
    assert.deepEqual(scene.store.pending(), []);
    assert.deepEqual(scene.heard.onSaveFailed.map((event) => /not JSON/.test(event.storeError)), [true, true]);
  });

  it("chained calls keep the wrapper, and wrapping twice stores once", async (t) => {
    const scene = newScene(t);
    const { outbox, queue } = await scene.wrapped();
    assert.equal(queue.on("error", () => {}).once("paused", () => {}), queue);
    await scene.refuse(() => outbox.wrapQueue(queue).on("error", () => {}).add("job", {}));
    assert.equal(scene.store.pending().length, 1);
  });

  it("queues made from queueClass capture, and register themselves", async (t) => {
    const scene = newScene(t);
    const outbox = scene.outbox();
    const queue = await scene.queue({ Queue: outbox.queueClass(scene.bullmq.Queue) });
    await scene.refuse(() => queue.add("job", {}));
    await scene.refuse(() => queue.addBulk(numbered(2)));
    assert.deepEqual(counts(await outbox.flush()), only({ requeued: 3 }));
    assert.equal(await queue.getWaitingCount(), 3);
  });

  it("shouldCapture lets a failure through unstored", async (t) => {
    const scene = newScene(t);
    const shouldCapture = ({ queueName, jobName, error }) => queueName === scene.name && jobName === "keep" && /OOM/.test(error.message);
    const { queue } = await scene.wrapped({ shouldCapture });
    await scene.refuse(() => queue.addBulk([{ name: "drop", data: {} }, { name: "keep", data: {} }]));
    assert.deepEqual(scene.store.pending().map((entry) => entry.jobName), ["keep"]);
  });

  it("failing hooks hide no error and lose no job", async (t) => {
    const scene = newScene(t);
    const hooks = { shouldCapture: fail, generateId: fail, onJobSaved: fail, onJobRequeued: async () => fail(), onFlush: fail };
    const { outbox, queue } = await scene.wrapped(hooks);
    await scene.refuse(() => queue.add("job", {}));
    assert.deepEqual(counts(await outbox.flush()), only({ requeued: 1 }));
  });

  it("a store that throws or hangs hides no error, and is reported", async (t) => {
    const scene = newScene(t);
    const { queue } = await scene.wrapped({ storeTimeoutMs: 20 });
    for (const save of [fail, () => new Promise(() => {})]) {
      scene.store.save = save;
      await scene.refuse(() => queue.add("job", {}));
    }
    assert.deepEqual(scene.heard.onSaveFailed.map((event) => event.storeError), ["broken", "the store did not answer within 20 ms"]);
    assert.match(scene.heard.onSaveFailed[0].originalError, /OOM/);
    assert.deepEqual(scene.heard.onJobSaved, []);
  });
});
