// What every store promises.
import assert from "node:assert/strict";
import { after, test } from "node:test";

import { eventually } from "../support/servers.mjs";
import { connect } from "./clients.mjs";
import { ODD_PAYLOADS, at, entry, ids, many } from "./entries.mjs";
import { flushFromTwoProcesses } from "./two-processes.mjs";

export const claim = (store, more = {}) => store.claimPending({ queues: ["emails"], limit: 100, leaseMs: 600_000, ...more });
const fail = (store, id, more = {}) => store.markFailed({ id, error: "refused", attempts: 1, expired: false, ...more });
const pending = async (store) => ids(await store.loadPending(1000));

/** Declares the tests, and returns a connection for the store's own tests. */
export async function conformance(kind, server) {
  const [one, other] = await Promise.all([connect[kind](server.url), connect[kind](server.url)]);
  after(async () => {
    await Promise.all([one.close(), other.close()]);
    await server.stop();
  });

  let count = 0;
  const promise = (title, check) =>
    test(`${kind}: ${title}`, async (t) => {
      const name = `Entries_${++count}`;
      const [store, rival] = [one.store(name), other.store(name)];
      await Promise.all([store.setUp(), rival.setUp()]);
      const save = (list, more) => Promise.all(list.map((id) => store.save(entry(id, more))));
      await check({ t, name, store, rival, save });
    });

  promise("an entry comes back as it was saved, after another set-up too", async ({ store, rival }) => {
    const full = { jobName: "$é\u0000'", opts: { jobId: "a", backoff: { type: "fixed", delay: 5 } }, attempts: 2, lastError: "$OOM" };
    const saved = [entry("$a.b:'{c}", { ...full, createdAt: at(7) }), entry("7", { createdAt: at(999) })];
    for (const each of saved) await store.save(each);
    await rival.setUp();
    assert.deepEqual(await rival.loadPending(10), saved);
    assert.deepEqual(await claim(rival), saved);
  });

  promise("odd payloads and options keep their exact JSON", async ({ store }) => {
    // Two copies of the longest would not fit in a DynamoDB item.
    const short = (data) => (typeof data === "string" ? data.slice(0, 100) : data);
    await Promise.all(ODD_PAYLOADS.map((data, n) => store.save(entry(`e${n}`, { data, opts: { odd: short(data) } }))));
    const expected = ODD_PAYLOADS.map((data) => JSON.stringify([data, short(data)]));
    for (const entries of [await store.loadPending(100), await claim(store)]) {
      assert.deepEqual(entries.map(({ data, opts }) => JSON.stringify([data, opts.odd])), expected);
    }
  });

  promise("the oldest come first, up to the limit", async ({ store }) => {
    for (const ms of [30, 10, 1000, 20, 0]) await store.save(entry(`at${ms}`, { createdAt: at(ms) }));
    assert.deepEqual(await store.loadPending(0), []);
    assert.deepEqual(ids(await store.loadPending(3)), ["at0", "at10", "at20"]);
    assert.deepEqual(ids(await claim(store, { limit: 2 })), ["at0", "at10"]);
    assert.deepEqual(ids(await claim(store)), ["at20", "at30", "at1000"]);
  });

  promise("entries of one millisecond keep the order in which they were saved", async ({ store, save }) => {
    const bulk = many(24);
    await save(bulk);
    await fail(store, bulk[0]);
    assert.deepEqual(await pending(store), bulk);
    assert.deepEqual(ids([...(await claim(store, { limit: 9 })), ...(await claim(store))]), bulk);
  });

  promise("a repeated save makes no second entry", async ({ store, save }) => {
    await save(["a", "a"]);
    assert.deepEqual(await pending(store), ["a"]);
  });

  promise("claims from two clients at once share no entry and miss none", async ({ store, rival, save }) => {
    await save(many(40));
    const take = async (each) => {
      const batch = await claim(each, { limit: 4 });
      assert.ok(batch.length <= 4);
      return batch;
    };
    const claimed = [];
    for (let round = 0; round < 10 && claimed.length < 40; round++) {
      claimed.push(...(await Promise.all([store, rival, store, rival].map(take))).flat());
    }
    assert.deepEqual(ids(claimed).sort(), many(40).sort());
    assert.equal((await pending(store)).length, 40);
  });

  promise("older entries of another service's queue are passed over and left free", async ({ store, save }) => {
    await save(many(105, "theirs"), { queueName: "Emails" });
    await save(["a", "b"], { createdAt: at(1) });
    await save(["c"], { queueName: '$q,"{x}', createdAt: at(2) });
    assert.deepEqual(await claim(store, { queues: [] }), []);
    assert.deepEqual(ids(await claim(store, { queues: ["emails", '$q,"{x}'], limit: 3 })), ["a", "b", "c"]);
    assert.deepEqual(ids(await claim(store, { queues: ["Emails"], limit: 1 })), ["theirs0"]);
  });

  promise("a claim holds until its lease runs out", async ({ store, rival, save }) => {
    await save(["long", "short"]);
    assert.deepEqual(ids(await claim(store, { limit: 1 })), ["long"]);
    assert.deepEqual(ids(await claim(store, { leaseMs: 50 })), ["short"]);
    const taken = await eventually("the lease to end", async () => (await claim(rival))[0]);
    assert.equal(taken.id, "short");
    assert.deepEqual(await claim(store), []);
  });

  promise("a release or a failure ends a claim", async ({ store, rival, save }) => {
    await save(["released", "failed", "held"]);
    await claim(store);
    await store.release([]);
    await store.release(["released"]);
    await fail(store, "failed", { attempts: 3, error: "$why" });
    assert.deepEqual(await claim(rival), [entry("released"), entry("failed", { attempts: 3, lastError: "$why" })]);
  });

  promise("a processed or expired entry never comes back", async ({ store, rival, save }) => {
    await save(["processed", "expired", "waiting"]);
    await rival.markProcessed("processed");
    await rival.markFailed({ id: "expired", error: "no", attempts: 10, expired: true });
    for (const id of ["processed", "expired"]) {
      await fail(store, id);
      await store.release([id]);
      await save([id]);
    }
    assert.deepEqual(await pending(store), ["waiting"]);
    assert.deepEqual(ids(await claim(store)), ["waiting"]);
  });

  promise("marking an unknown id creates nothing", async ({ store, save }) => {
    await Promise.all([store.markProcessed("a"), fail(store, "b"), fail(store, "c", { expired: true }), store.release(["d"])]);
    assert.equal(await store.cleanUp({ olderThanMs: 0 }), 0);
    await save(["a", "b", "c", "d"]);
    assert.deepEqual(await pending(store), ["a", "b", "c", "d"]);
  });

  promise("clean-up counts from an entry's end, and spares what is pending", async ({ store, save }) => {
    await save(["claimed", "processed", "expired", "failed"]);
    await claim(store, { limit: 1 });
    await Promise.all([store.markProcessed("processed"), fail(store, "expired", { expired: true }), fail(store, "failed")]);
    assert.equal(await store.cleanUp(), 0);
    await assert.rejects(store.cleanUp({ olderThanMs: NaN }), /olderThanMs is NaN/);
    assert.equal(await store.cleanUp({ olderThanMs: 0 }), 2);
    assert.equal(await store.cleanUp({ olderThanMs: 0 }), 0);
    assert.deepEqual(await pending(store), ["claimed", "failed"]);
  });

  promise("two processes flush at once, and each job runs once", ({ t, name, store }) =>
    flushFromTwoProcesses(t, { kind, url: server.url, name, store }),
  );

  return one;
}

/** For a store that holds `bullmq-outbox`'s copies of `OLD`, and one entry that it had processed or expired. */
export const OLD = [
  entry("old1", { data: [{ order: 42 }], opts: { attempts: 3 }, attempts: 2, lastError: "OOM", createdAt: at(1) }),
  entry("old2", { data: null, createdAt: at(3) }),
];

export async function opensOldEntries(store) {
  await store.setUp();
  const added = entry("new", { data: "\u0000", createdAt: at(2) });
  await store.save(added);
  assert.deepEqual(await claim(store), [OLD[0], added, OLD[1]]);
  assert.deepEqual(await claim(store), []);
  await store.markProcessed("old1");
  await fail(store, "old2");
  assert.deepEqual(await claim(store), [{ ...OLD[1], attempts: 1, lastError: "refused" }]);
  assert.deepEqual(await pending(store), ["new", "old2"]);
}
