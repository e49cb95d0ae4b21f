import { type Driver, type Work, hasMethods } from "./driver.js";

interface Knex {
  isTransaction?: boolean;
  isCompleted(): boolean;
  raw(sql: string, bindings: string[]): Promise<{ rows: object[] }>;
  transaction<Result>(work: Work<Result>, options: object): Promise<Result>;
}

export const knex: Driver<Knex> = {
  recognises: (value) => hasMethods(value, "raw", "queryBuilder", "transaction"),
  queryOf(trx) {
    if (!trx.isTransaction || trx.isCompleted()) return undefined;
    return async (sql, parameter) => (await trx.raw(sql.replace("$1", "?"), [parameter])).rows;
  },
  // By default, Knex reports a transaction that called `rollback()` as a success.
  transact: (db, work) => (db.isTransaction ? undefined : db.transaction(work, { doNotRejectOnRollback: false })),
  wants: { transaction: "the trx of knex.transaction(async (trx) => ...)", database: "the Knex instance" },
};
