// A real worker with bullmq-otel, which prints the trace that each job runs in.
// Usage: PACKAGE URL QUEUE COUNT. On PostgreSQL it makes BullMQ's schema first.
import { createRequire } from "node:module";
import { propagation, trace } from "@opentelemetry/api";
import { NodeTracerProvider } from "@opentelemetry/sdk-trace-node";
import { BullMQOtel } from "bullmq-otel";

const [name, url, queue, count] = process.argv.slice(2);
const { Worker, createPostgresBackend } = createRequire(import.meta.url)(name);
new NodeTracerProvider().register();

const seen = [];
async function report() {
  const span = trace.getActiveSpan();
  const { traceId, traceState } = span.spanContext();
  const user = propagation.getActiveBaggage()?.getEntry("user")?.value;
  seen.push(span.parentSpanContext?.isRemote ? { traceId, state: traceState?.serialize(), user } : null);
  if (seen.length === Number(count)) process.stdout.write(JSON.stringify(seen), () => process.exit(0));
}

const telemetry = new BullMQOtel({ tracerName: "worker" });
const worker = url.startsWith("redis")
  ? new Worker(queue, report, { telemetry, connection: { host: "127.0.0.1", port: Number(new URL(url).port) } })
  : new Worker(queue, report, { telemetry, connection: { connectionString: url, migrate: true } }, createPostgresBackend);
await worker.waitUntilReady();
console.error("worker ready");
