// Runs the function body in the given file, and prints its result as a last line of JSON.
import { readFileSync } from "node:fs";
import { bullmq, connection } from "./connect.mjs";

const body = readFileSync(process.argv[2], "utf8");
const run = new Function("bullmq", "connection", `return (async () => {${body}\n})()`);
const result = await run(bullmq, connection);

// The body's open queues and workers would keep the process alive.
process.stdout.write(`\n${JSON.stringify(result ?? null)}\n`, () => process.exit(0));
