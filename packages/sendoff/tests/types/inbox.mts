// Compiled, never run. Each expected error is an assertion.
import { createServer } from "node:http";
import { type Job, Worker } from "bullmq6";
import { type Job as Job5, Worker as Worker5 } from "bullmq5";
import type { NodePgDatabase } from "drizzle-orm/node-postgres";
import type { Knex } from "knex";
import type { Kysely, Transaction as KyselyTransaction } from "kysely";
import type { Pool, PoolClient } from "pg";
import type { Sql, TransactionSql } from "postgres";
import { type Transact, type TransactionOf, inboxProcessor, inboxWebhook, runOnce } from "sendoff";
import type { Sequelize, Transaction as SequelizeTransaction } from "sequelize";
import type { DataSource, EntityManager } from "typeorm";
import type { Prisma, PrismaClient } from "./prisma-client/index.js";

type Same<A, B> = 0 extends 1 & A ? false : [A, B] extends [B, A] ? true : false;
type Tables = { orders: { id: number } };

export const transactions: [
  Same<TransactionOf<Pool>, PoolClient>,
  Same<TransactionOf<Sql>, TransactionSql>,
  Same<TransactionOf<PrismaClient>["order"], Prisma.TransactionClient["order"]>,
  Same<TransactionOf<NodePgDatabase>["rollback"], () => never>,
  Same<TransactionOf<Kysely<Tables>>, KyselyTransaction<Tables>>,
  Same<TransactionOf<Knex>, Knex.Transaction>,
  Same<TransactionOf<DataSource>, EntityManager>,
  Same<TransactionOf<Sequelize>, SequelizeTransaction>,
] = [true, true, true, true, true, true, true, true];

declare const database: Pool;
declare const prisma: PrismaClient;
const inbox = { database, consumer: "c" };

const patient: Transact<Prisma.TransactionClient> = (work) => prisma.$transaction(work, { timeout: 60_000 });
const outcome = await runOnce({ database: patient, consumer: "c", messageId: "m" }, (tx) => tx.order.count());
export const count: number = outcome.duplicate ? 0 : outcome.result;
// @ts-expect-error a pg client has no models
await runOnce({ ...inbox, messageId: "m" }, (tx) => tx.order);

new Worker("q", inboxProcessor(inbox, (tx, job: Job<{ sql: string }>) => tx.query(job.data.sql)));
new Worker5("q", inboxProcessor(inbox, (tx, job: Job5<{ sql: string }>) => tx.query(job.data.sql)));

createServer(inboxWebhook({ ...inbox, verify: () => ({ id: "a", sql: "" }) }, (tx, event) => tx.query(event.sql)));
// @ts-expect-error an event without an id
inboxWebhook({ ...inbox, verify: () => ({}) }, () => 1);
