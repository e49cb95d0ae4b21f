import { testRule } from "./lint.mjs";

const worker = (connection) => `new Worker("q", run, { connection: ${connection} });`;

testRule("worker-connection-max-retries", {
  reported: [
    [worker("new Redis()"), "new Redis({ maxRetriesPerRequest: null })"],
    [worker("new Redis"), "new Redis({ maxRetriesPerRequest: null })"],
    [worker("new Redis(process.env.REDIS ?? 'redis://a')"), "'redis://a', { maxRetriesPerRequest: null })"],
    [worker("new Redis(6379, 'a', { db: 1, })"), "db: 1, maxRetriesPerRequest: null,"],
    [worker("new Redis(config.redisUrl, { maxRetriesPerRequest: 3 })"), "maxRetriesPerRequest: null }"],
    [`const base = {}; const connection = new Redis(base); new QueueEvents("q", { connection });`, "base = { maxRetriesPerRequest: null }"],
    [`const { Worker: W } = require("bullmq"); new W("q", run, { connection: new (require("ioredis"))() });`, "))({ max"],
    `import * as mq from "bullmq"; import { Redis as R } from "ioredis"; new mq.Worker("q", run, { connection: new R() });`,
    `const mq = await import("bullmq"), R = require("ioredis").default; new mq.Worker("q", run, { connection: new R() });`,
    `ts: import mq = require("bullmq"); import R from "ioredis"; new mq.Worker("q", run, { connection: new R() as never });`,
    `class A { #redis = new Redis(); start() { ${worker("this.#redis")} } }`,
    `class A { constructor() { this.redis = new Redis(); } start = () => { ${worker("this.redis")} } }`,
    `const shared = { connection: new Redis() }; new Worker("q", run, { ...shared, concurrency: 2 });`,
    [worker("new Redis((url))"), "((url), { maxRetriesPerRequest: null })"],
    [worker("new Redis(config.port, config.host,)"), "host, { maxRetriesPerRequest: null })"],
    [worker("new Redis(config.get('redis'), { ...(secure && { tls }), ...(db ? { db } : {}) })"), "{}), maxRetriesPerRequest: null }"],
    [worker("new Redis({ maxRetriesPerRequest: undefined }).on('error', log)"), "maxRetriesPerRequest: null"],
    [`const redis = new Redis(); ${worker("redis.duplicate()")}`, "duplicate({ maxRetriesPerRequest: null })"],
    `const shared = { connection: new Redis() }, { connection } = shared; ${worker("connection")}`,
    `import Redis from "ioredis"; import("bullmq").then(({ Worker }) => { ${worker("new Redis()")} });`,
    `const [{ Worker }, io] = await Promise.all([import("bullmq"), import("ioredis")]); ${worker("new io.Redis()")}`,
  ],
  silent: [
    worker("new Redis({ maxRetriesPerRequest: null })"),
    worker("{ host: 'a' }"),
    worker("new Redis(options)"),
    worker("new Redis({ ...options })"),
    worker("new Redis({ maxRetriesPerRequest: retries })"),
    worker("new Redis.Cluster([])"),
    worker("connect()"),
    worker("new Redis({ ...(isWorker && { maxRetriesPerRequest: null }) })"),
    `const options = {}; tune(options); ${worker("new Redis(options)")}`,
    `const options = {}, same = options; same.maxRetriesPerRequest = null; ${worker("new Redis(options)")}`,
    `const a = b ? a : a; ${worker("new Redis(a)")}`,
    `new Queue("q", { connection: new Redis() });`,
    `new Worker("q", run, { connection: new Redis(), ...overrides });`,
    `const options = {}; options.maxRetriesPerRequest = null; ${worker("new Redis(options)")}`,
    `const options = {}; Object.assign(options, more); ${worker("new Redis(options)")}`,
    `let redis = new Redis(); redis = other; ${worker("redis")}`,
    `function start(Redis) { ${worker("new Redis()")} }`,
    `import { Worker } from "node:worker_threads"; import Redis from "ioredis"; ${worker("new Redis()")}`,
    `const a = b, b = a; ${worker("a")}`,
  ],
});

testRule("require-error-listener", {
  reported: [
    `new Worker("q", run);`,
    `const queue = new Queue("q"); queue.on("waiting", log); await queue.add("a");`,
    `new Worker("q", run).on("failed", log).on("completed", log);`,
    `const a = new Worker("q"), b = new Worker("q"); a.on("error", log); b.close();`,
    `ts: class A { private worker?: Worker; start() { this.worker = new Worker("q"); } stop() { if (this.worker) this.worker?.close(); } }`,
    `class A { queue = new Queue("a"); } class B { queue = new Queue("b"); start() { this.queue.on("error", this.log.bind(this)); } }`,
    `ts: class A { private worker = new Worker("q"); } cluster.worker.on("error", log);`,
  ],
  silent: [
    `new Worker("q", run).on("failed", log).on("error", log);`,
    `let worker; function start() { worker = new Worker("q"); } worker?.addListener("error", log);`,
    `const worker = new Worker("q"), same = worker; same.on(\`error\`, log);`,
    `const worker = new Worker("q"); for (const event of events) worker.on(event, log);`,
    `class A { queue = new Queue("q"); constructor() { this.queue.once("error", log); } }`,
    `class A { queue = new Queue("q"); start() { const { queue } = this; queue.on("error", log); } }`,
    `class A extends Base { start() { this.worker = new Worker("q"); } }`,
    `class A { static queue = new Queue("q"); } A.queue.on("error", log);`,
    `class A { static #queue = new Queue("q"); static start() { A.#queue.on("error", log); } }`,
    `class A { queue = new Queue("q"); } new A().queue.on("error", log);`,
    `class A { constructor() { this.queue = new Queue("q"); watch(this); } }`,
    `ts: export class A { protected queue = new Queue("q"); }`,
    `new Worker("q").setMaxListeners(20).on("error", log);`,
    `export const queue = new Queue("q");`,
    `const queue = new Queue("q"); export { queue };`,
    `const queue = new Queue("q"); module.exports = { queue };`,
    `const make = () => new Queue("q");`,
    `const worker = new Worker("q"); watch(worker);`,
    `new QueueEvents("q");`,
    `import Queue from "bull"; new Queue("q");`,
  ],
});

testRule("require-graceful-shutdown", {
  reported: [`new Worker("q", run).on("error", log);`, `const worker = new Worker("q"); queue.close();`],
  silent: [
    `const worker = new Worker("q"); process.on("SIGTERM", () => worker.close());`,
    `const worker = new Worker("q"); process.on("SIGTERM", worker.close.bind(worker));`,
    `ts: await using worker = new Worker("q");`,
    `class A { worker = new Worker("q"); } const a = new A(); process.on("SIGTERM", () => a.worker.close());`,
    `const workers = [new Worker("a"), new Worker("b")];`,
    `new Queue("q");`,
  ],
});

testRule("valid-worker-remove-options", {
  reported: [
    [`new Worker("q", run, { removeOnComplete: true });`, "removeOnComplete: { count: 0 }"],
    [`const removeOnFail = true; new Worker("q", run, { removeOnFail });`, "{ removeOnFail: { count: 0 } }"],
  ],
  silent: [
    `new Worker("q", run, { removeOnComplete: { count: 0 }, removeOnFail: keep });`,
    `new Queue("q", { defaultJobOptions: { removeOnComplete: true } });`,
  ],
});
