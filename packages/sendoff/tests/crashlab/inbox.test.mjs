import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { after, before, describe, it } from "node:test";
import { Queue } from "bullmq6";
import pg from "pg";
import { inboxWebhook } from "sendoff";
import { runCrashLab, toText } from "sendoff/crashlab";
import { emptyProject, run } from "../support/project.mjs";
import { binary, startPostgres, startRedis } from "../support/servers.mjs";
import { byStripe, expectations, paid, refund, secret } from "./shop.mjs";

const RESET = "delete from sendoff.inbox; update account set credits = 0, version = 0, effects = 0";
const APPLY = `update account set effects = effects + 1, version = greatest(version, $1),
                                  credits = case when version < $1 then $2 else credits end`;

describe("a handler built on the inbox", () => {
  let postgres, database, server, target;
  let afterWork = () => {};

  before(async () => {
    postgres = await startPostgres();
    database = new pg.Pool({ connectionString: postgres.url, idleTimeoutMillis: 0 });
    await database.query("create table account as select 0 as credits, 0 as version, 0 as effects");
    const verify = (body, request) => byStripe(body, request.headers["stripe-signature"]);
    const listener = inboxWebhook({ database, consumer: "shop", verify, onError() {} }, async (tx, event) => {
      await tx.query(APPLY, [event.version, event.credits]);
      await afterWork();
    });
    server = createServer(listener).listen(0, "127.0.0.1");
    await once(server, "listening");
    target = `http://127.0.0.1:${server.address().port}/hook`;
  });
  after(async () => {
    server.close();
    await database.end();
    await postgres.stop();
  });

  const command = async (settings, env) => {
    const config = `url = "${target}"\nprovider = "stripe"\nsecret = "\${SECRET}"\nevent = "paid.json"\n${settings}`;
    const files = { "crashlab.toml": config, "paid.json": JSON.stringify(paid), "refund.json": JSON.stringify(refund) };
    const variables = { SECRET: secret, DATABASE_URL: `${postgres.url}?schema=public`, ...env };
    return run(emptyProject(files), binary("sendoff"), ["crashlab", "run"], variables);
  };

  it("never fails in twenty runs", async () => {
    const adapter = {
      reset: () => database.query(RESET),
      observe: async () => (await database.query("select * from account")).rows[0],
    };
    for (let round = 0; round < 20; round++) {
      const report = await runCrashLab({ ...expectations, provider: "stripe", target, adapter });
      assert.equal(report.summary.passed, 11, toText(report));
    }
  });

  it("is reset and observed by SQL", async () => {
    const report = await command(`
      reset = { sql = "${RESET}" }
      observe = { sql = "select credits, effects from account;" }
      expect = { credits = 100, effects = 1 }
      sequence = { events = ["paid.json", "refund.json"], expect = { credits = 0 } }`);
    assert.match(report, /11 passed, 0 failed, 0 not tested/);
  });

  it("is reset by a command and observed by a queue's jobs", async () => {
    const redis = await startRedis();
    const queue = new Queue("emails", { connection: { host: "127.0.0.1", port: redis.port } });
    const wipe = createServer(async (_, response) => {
      await Promise.all([queue.obliterate(), database.query(RESET)]);
      response.end();
    }).listen(0, "127.0.0.1");
    await once(wipe, "listening");
    afterWork = () => queue.add("receipt", {});
    try {
      const script = `fetch('http://127.0.0.1:${wipe.address().port}')`;
      const reset = `reset = { command = ${JSON.stringify([process.execPath, "-e", script])} }`;
      const report = await command(`${reset}\nobserve = { queue = "emails" }\nexpect = { jobs = 1 }\nrounds = 1`, { REDIS_URL: redis.url });
      assert.match(report, /9 passed, 0 failed, 2 not tested/);
    } finally {
      wipe.close();
      await queue.close();
      await redis.stop();
    }
  });
});
