import assert from "node:assert/strict";
import { join } from "node:path";
import { after, afterEach, before, beforeEach, describe, it } from "node:test";
import { context, createTraceState, propagation, trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import pg from "pg";
import { publish, send, sendMany } from "sendoff";
import { emptyProject, project, run, tool } from "../support/project.mjs";
import { startPostgres } from "../support/servers.mjs";

const span = { traceId: "a1".repeat(16), spanId: "b2".repeat(8), traceFlags: 1 };
const traceparent = `00-${span.traceId}-${span.spanId}-01`;
const message = (headers) => ({ queue: "q", topic: "t", payload: 1, headers });

function traced(work, baggage = { user: { value: "7" } }) {
  const active = trace.setSpanContext(context.active(), { ...span, traceState: createTraceState("shop=1") });
  return context.with(propagation.setBaggage(active, propagation.createBaggage(baggage)), work);
}

const IMPORTS = { "{ trace }": "@opentelemetry/api", "{ NodeTracerProvider }": "@opentelemetry/sdk-trace-node", pg: "pg", "{ send }": "sendoff" };
const application = (load) => `${Object.entries(IMPORTS).map(load).join("\n")}
new NodeTracerProvider().register();
trace.getTracer("shop").startActiveSpan("order", async (span) => {
  const tx = new pg.Client(process.env.DATABASE_URL);
  await tx.connect();
  await tx.query("begin");
  await send(tx, { queue: "q", topic: "t", payload: 1 });
  const { rows } = await tx.query("select headers from sendoff.messages");
  console.log(JSON.stringify([rows[0].headers, span.spanContext()]));
  await tx.end();
});`;

describe("tracing", () => {
  let postgres, tx;
  const stored = async () => (await tx.query("select headers from sendoff.messages order by id")).rows.map((r) => r.headers);

  before(async () => {
    new NodeTracerProvider().register();
    postgres = await startPostgres();
    tx = new pg.Client(postgres.url);
    await tx.connect();
  });
  after(async () => {
    await tx.end();
    await postgres.stop();
  });
  beforeEach(() => tx.query("begin"));
  afterEach(() => tx.query("rollback"));

  it("adds the active trace in send, sendMany and publish", async () => {
    await tx.query("select sendoff.subscribe('q', 't')");
    await traced(async () => {
      await send(tx, message({ traceparent: undefined }));
      await sendMany(tx, [message(), message({ tenant: "a", Baggage: "own=1" })]);
      await publish(tx, { topic: "t", payload: 1 });
    });
    const all = { traceparent, tracestate: "shop=1", baggage: "user=7" };
    assert.deepEqual(await stored(), [all, all, { traceparent, tracestate: "shop=1", tenant: "a", Baggage: "own=1" }, all]);
  });

  it("adds nothing outside a span, or to the caller's own traceparent", async () => {
    await send(tx, message());
    await traced(() => send(tx, message({ TraceParent: "own" })));
    assert.deepEqual(await stored(), [null, { TraceParent: "own" }]);
  });

  it("never takes headers past their limits", async () => {
    const many = Object.fromEntries(Array.from({ length: 64 }, (_, n) => [`h${n}`, ""]));
    const long = { a: "x".repeat(16_000) };
    await traced(() => sendMany(tx, [message(many), message(long)]), { big: { value: "y".repeat(1000) } });
    assert.deepEqual(await stored(), [many, { ...long, traceparent, tracestate: "shop=1" }]);
  });

  it("works by import, by require, and from a bundle with no node_modules", async () => {
    const folder = project({
      "app.mjs": application(([names, from]) => `import ${names} from "${from}";`),
      "app.cjs": application(([names, from]) => `const ${names} = require("${from}");`),
    });
    const bundle = join(emptyProject({}), "bundle.cjs");
    await run(folder, tool("esbuild"), ["app.mjs", "--bundle", "--platform=node", `--outfile=${bundle}`]);
    for (const file of ["app.mjs", "app.cjs", bundle]) {
      const [headers, { traceId, spanId }] = JSON.parse(await run(folder, process.execPath, [file], { DATABASE_URL: postgres.url }));
      assert.deepEqual(headers, { traceparent: `00-${traceId}-${spanId}-01` }, file);
    }
  });
});
