import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { after, test } from "node:test";
import { runCrashLab, toText } from "sendoff/crashlab";
import { database } from "../src/database.js";
import { setting } from "../src/lifetime.js";
import { onPayment } from "../src/payments.js";

const payment = "crashlab";
const paid = { payment, status: "paid", version: 1 };
// A version may be a time in milliseconds.
const refunded = { payment, status: "refunded", version: Date.UTC(2030, 0) };

const server = createServer(onPayment);
after(() => Promise.all([once(server.close(), "close"), database.end()]));

test("the payment webhook copes with repeats, races and any order", async () => {
  await once(server.listen(0, "127.0.0.1"), "listening");
  const report = await runCrashLab({
    target: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    provider: "standard",
    secret: setting("WEBHOOK_SECRET"),
    event: paid,
    adapter: {
      reset: () => database.query("delete from payments where id = $1", [payment]),
      observe: async () => (await database.query("select status from payments where id = $1", [payment])).rows,
    },
    expect: { once: [{ status: "paid" }] },
    sequence: { events: [paid, refunded], expected: [{ status: "refunded" }] },
  });
  assert.equal(report.summary.passed, report.scenarios.length, toText(report));
});
