import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { after, before, describe, it } from "node:test";
import pg from "pg";
import { inboxWebhook } from "sendoff";
import { startPostgres } from "../support/servers.mjs";

const sign = (body) => createHmac("sha256", "test").update(body).digest("hex");

function verify(body, request) {
  if (request.headers.signature !== sign(body)) throw new Error("bad signature");
  return JSON.parse(body);
}

describe("a webhook", () => {
  let postgres, database;

  before(async () => {
    postgres = await startPostgres();
    database = new pg.Pool({ connectionString: postgres.url });
    await database.query("create table effects (id text)");
  });
  after(async () => {
    await database.end();
    await postgres.stop();
  });

  const record = (tx, event) => tx.query("insert into effects values ($1)", [event.id]);
  const effects = async (id) => (await database.query("select from effects where id = $1", [id])).rowCount;

  async function serve(t, { work = record, parser, ...options } = {}) {
    const errors = [];
    const onError = (error) => errors.push(error.message);
    const listener = inboxWebhook({ database, consumer: "shop", verify, onError, ...options }, work);
    const server = createServer(async (request, response) => {
      await parser?.(request);
      await listener(request, response);
    });
    await once(server.listen(0, "127.0.0.1"), "listening");
    t.after(() => server.close().closeAllConnections());
    async function post(body, signature = sign(body)) {
      const request = { method: "POST", body, headers: { signature }, duplex: "half" };
      const response = await fetch(`http://127.0.0.1:${server.address().port}`, request);
      assert.equal(await response.text(), "");
      return response.status;
    }
    return { post, errors };
  }

  it("has one effect when an attempt fails and twenty copies follow", async (t) => {
    let attempts = 0;
    async function work(tx, event) {
      await record(tx, event);
      if (++attempts === 1) throw new Error("declined");
    }
    const { post, errors } = await serve(t, { work });
    assert.equal(await post('{"id":"a"}'), 500);
    assert.equal(await effects("a"), 0);
    assert.deepEqual(await Promise.all(Array.from({ length: 20 }, () => post('{"id":"a"}'))), Array(20).fill(200));
    assert.deepEqual([await effects("a"), attempts, errors], [1, 2, ["declined"]]);
  });

  it("leaves one state from two events for one object, in either order and at once", async (t) => {
    await database.query("create table plans (id text primary key, plan text, version int)");
    const upsert = `insert into plans values ($1, $2, $3) on conflict (id)
      do update set plan = excluded.plan, version = excluded.version where plans.version < excluded.version`;
    const { post } = await serve(t, { work: (tx, event) => tx.query(upsert, [event.object, event.plan, event.version]) });
    const events = (object) => ["free", "paid"].map((plan, version) => JSON.stringify({ id: object + plan, object, plan, version }));
    for (const body of [...events("forward"), ...events("backward").reverse()]) assert.equal(await post(body), 200);
    assert.deepEqual(await Promise.all(events("together").map((body) => post(body))), [200, 200]);
    assert.deepEqual((await database.query("select plan from plans")).rows, Array(3).fill({ plan: "paid" }));
  });

  it("verifies the raw bytes, and a refused request claims nothing", async (t) => {
    const { post } = await serve(t);
    const body = '{ "id" :"b",\r\n "note": "😀 \\u00E9" }';
    assert.equal(await post(body, "wrong"), 400);
    assert.equal(await effects("b"), 0);
    assert.equal(await post(body), 200);
    assert.equal(await effects("b"), 1);
  });

  it("refuses a body over the limit, with or without a length", async (t) => {
    const { post } = await serve(t, { maxBodyBytes: 10 });
    assert.equal(await post('{"id":"cc"}'), 413);
    assert.equal(await post(new Blob(['{"id":"cc"}']).stream(), sign('{"id":"cc"}')), 413);
    assert.equal(await post('{"id":"c"}'), 200);
  });

  it("takes the bytes that a parser kept, and names a parser that kept none", async (t) => {
    const raw = await serve(t, { parser: async (request) => (request.body = await buffer(request)) });
    assert.equal(await raw.post('{"id":"d"}'), 200);
    assert.equal(await effects("d"), 1);
    const json = await serve(t, { parser: async (request) => (request.body = JSON.parse(await buffer(request))) });
    assert.equal(await json.post('{"id":"e"}'), 500);
    assert.match(json.errors[0], /a body parser has read this request/);
  });

  it("fails an event without an id, and a set-up without verify", async (t) => {
    const { post, errors } = await serve(t);
    assert.equal(await post("{}"), 500);
    assert.match(errors[0], /whose id is a string/);
    assert.throws(() => inboxWebhook({ database, consumer: "shop" }, record), /verify must be a function/);
  });

  it("answers even if onError throws", async (t) => {
    const logged = t.mock.method(console, "error", () => {});
    const { post } = await serve(t, { onError: () => Promise.reject(new Error("no logger")) });
    assert.equal(await post("{}", "wrong"), 400);
    assert.equal(logged.mock.callCount(), 1);
  });
});
