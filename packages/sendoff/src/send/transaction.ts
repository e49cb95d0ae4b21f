import type { Query } from "./drivers/driver.js";
import { LIBRARIES, driverOf } from "./drivers/index.js";
import { SendoffError } from "./errors.js";

/** An open transaction of pg, postgres.js, Prisma, Drizzle, Kysely, Knex, TypeORM or Sequelize. */
export type Transaction = object;

export function queryOf(tx: Transaction): Query {
  const driver = driverOf(tx);
  const query = driver?.queryOf(tx);
  if (query) return query;
  throw new SendoffError(
    "SENDOFF_NOT_A_TRANSACTION",
    driver
      ? `this is not an open transaction, so the call would not commit with your work. Pass ${driver.wants.transaction}`
      : `the first argument must be a transaction of ${LIBRARIES}`,
  );
}

/** Gives each row's only column. It is taken by position, because a library may be set to rename columns. */
export async function select(tx: Transaction, sql: string, parameter: unknown): Promise<string[]> {
  const rows = await queryOf(tx)(sql, JSON.stringify(parameter));
  return rows.map((row) => String(Object.values(row)[0]));
}
