// Loads the BullMQ that BULLMQ_PACKAGE names, and connects to REDIS_URL.
import { createRequire } from "node:module";

const { BULLMQ_PACKAGE, REDIS_URL } = process.env;
if (!BULLMQ_PACKAGE || !REDIS_URL) throw new Error("set BULLMQ_PACKAGE and REDIS_URL");

const require = createRequire(import.meta.url);

/** @type {typeof import("bullmq6")} */
export const bullmq = require(BULLMQ_PACKAGE);

// BullMQ 5 brings its own ioredis, so take the one that this BullMQ would load.
/** @type {typeof import("ioredis")} */
const { Redis } = createRequire(require.resolve(BULLMQ_PACKAGE))("ioredis");

export const connection = new Redis(REDIS_URL, { maxRetriesPerRequest: null });
