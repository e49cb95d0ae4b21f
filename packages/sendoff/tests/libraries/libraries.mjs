// Each library behind one interface. `mistakes` are its objects that are not a transaction.
import { createRequire } from "node:module";
import { join } from "node:path";
import { PrismaPg } from "@prisma/adapter-pg";
import { drizzle as drizzleOverPg } from "drizzle-orm/node-postgres";
import { drizzle as drizzleOverPostgresJs } from "drizzle-orm/postgres-js";
import knex from "knex";
import { CamelCasePlugin, Kysely, PostgresDialect, sql as kyselySql } from "kysely";
import pg from "pg";
import postgres from "postgres";
import { Sequelize } from "sequelize";
import { DataSource } from "typeorm";
import { prismaProject } from "../support/project.mjs";

const max = 21;
const pool = (connectionString) => new pg.Pool({ connectionString, max });

async function between(client, [begin, commit, rollback], work) {
  await client.query(begin);
  try {
    const result = await work(client);
    await client.query(commit);
    return result;
  } catch (error) {
    await client.query(rollback);
    throw error;
  }
}

const drizzle = (database) => ({
  database,
  transaction: (work) => database.transaction(work),
  savepoint: (tx, work) => tx.transaction(work),
  execute: (tx, sql) => tx.execute(sql),
  close: () => database.$client.end(),
});

export const libraries = {
  async pg(url) {
    const database = pool(url);
    const idle = new pg.Client(url);
    await idle.connect();
    return {
      database,
      mistakes: [idle, new pg.Client(url)],
      async transaction(work) {
        const client = await database.connect();
        return between(client, ["begin", "commit", "rollback"], work).finally(() => client.release());
      },
      savepoint: (tx, work) => between(tx, ["savepoint s", "release s", "rollback to s"], work),
      execute: (tx, sql) => tx.query(sql),
      close: () => Promise.all([idle.end(), database.end()]),
    };
  },

  "postgres.js"(url) {
    const database = postgres(url, { max, transform: postgres.pascal, onnotice() {} });
    return {
      database,
      transaction: (work) => database.begin(work),
      savepoint: (tx, work) => tx.savepoint(work),
      execute: (tx, sql) => tx.unsafe(sql),
      close: () => database.end(),
    };
  },

  async Prisma(connectionString) {
    const { PrismaClient } = createRequire(import.meta.url)(join(await prismaProject(), "prisma-client"));
    const transactionOptions = { maxWait: 60_000, timeout: 60_000 };
    const client = new PrismaClient({ adapter: new PrismaPg({ connectionString, max }), transactionOptions });
    const extended = client.$extends({});
    return {
      database: extended,
      mistakes: [client],
      transaction: (work) => client.$transaction(work),
      savepoint: (tx, work) => tx.$transaction(work),
      execute: (tx, sql) => tx.$executeRawUnsafe(sql),
      close: () => client.$disconnect(),
    };
  },

  "Drizzle over node-postgres": (url) => drizzle(drizzleOverPg(pool(url))),

  "Drizzle over postgres.js": (url) => drizzle(drizzleOverPostgresJs(postgres(url, { max, onnotice() {} }))),

  Kysely(url) {
    const dialect = new PostgresDialect({ pool: pool(url) });
    const database = new Kysely({ dialect, plugins: [new CamelCasePlugin({ upperCase: true })] });
    const execute = (tx, sql) => kyselySql.raw(sql).execute(tx);
    return {
      database,
      transaction: (work) => database.transaction().execute(work),
      savepoint: (tx, work) =>
        between({ query: (sql) => execute(tx, sql) }, ["savepoint s", "release s", "rollback to s"], () => work(tx)),
      execute,
      close: () => database.destroy(),
    };
  },

  Knex(connection) {
    const database = knex({ client: "pg", connection, pool: { min: 0, max } });
    return {
      database,
      transaction: (work) => database.transaction(work),
      savepoint: (tx, work) => tx.transaction(work),
      execute: (tx, sql) => tx.raw(sql),
      close: () => database.destroy(),
    };
  },

  async TypeORM(url) {
    const database = await new DataSource({ type: "postgres", url, poolSize: max }).initialize();
    return {
      database,
      mistakes: [database.manager, database.createQueryRunner(), database.createQueryRunner().manager],
      transaction: (work) => database.transaction(work),
      savepoint: (tx, work) => tx.transaction((manager) => work(manager.queryRunner)),
      execute: (tx, sql) => tx.query(sql),
      close: () => database.destroy(),
    };
  },

  Sequelize(url) {
    const database = new Sequelize(url, { logging: false, pool: { max } });
    return {
      database,
      transaction: (work) => database.transaction(work),
      savepoint: (transaction, work) => database.transaction({ transaction }, work),
      execute: (transaction, sql) => database.query(sql, { transaction }),
      close: () => database.close(),
    };
  },
};
