import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { it } from "node:test";

import { Redis } from "ioredis";

import { eventually, root, startRedis } from "../support/servers.mjs";

it("the NestJS example stores a job that Redis refuses, runs it once later, and shuts down", async (t) => {
  // The root's `typecheck` checks its types.
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--noCheck", "-p", "examples/nestjs"], { cwd: root, stdio: "inherit" });
  const redis = await startRedis();
  const client = new Redis(redis.url);
  const app = spawn(process.execPath, ["examples/nestjs/dist/main.js"], { cwd: root, env: { REDIS_URL: redis.url } });
  const closed = once(app, "close");
  t.after(async () => {
    app.kill("SIGKILL");
    client.disconnect();
    await redis.stop();
  });
  let output = "";
  for (const stream of [app.stdout, app.stderr]) stream.on("data", (text) => (output += text));
  const printed = (text) =>
    eventually(text, () => {
      assert.equal(app.exitCode, null, output);
      return output.includes(text);
    });

  app.stdin.write("first@example.com\n");
  await printed("welcomed first@example.com");
  await eventually("the first job's end", () => client.zcard("bull:emails:completed"));

  await client.config("SET", "maxmemory", "1");
  app.stdin.write("second@example.com\n");
  await printed("add failed: ReplyError: OOM");
  assert.match(output, /stored welcome/);

  await client.config("SET", "maxmemory", "0");
  await printed("welcomed second@example.com");
  app.stdin.end();
  assert.deepEqual(await closed, [0, null]);
  assert.equal(output.match(/welcomed second/g).length, 1);
});
