// One of the processes that drain a store at once.
import { once } from "node:events";

import { Queue } from "bullmq";
import { createOutbox } from "sendoff";

import { connect } from "./clients.mjs";

const [kind, url, name, port] = process.argv.slice(2);
const connection = await connect[kind](url);
const queue = new Queue(name, { connection: { host: "127.0.0.1", port: Number(port) } });
const outbox = createOutbox({ store: connection.store(name), storeTimeoutMs: 60_000, addTimeoutMs: 60_000 });
outbox.registerQueue(queue);
await queue.waitUntilReady();

process.send("ready");
await once(process, "message");
let total = 0;
for (let requeued; requeued !== 0; total += requeued) ({ requeued } = await outbox.flush(5));
await Promise.all([queue.close(), connection.close()]);
process.send(total, () => process.disconnect());
