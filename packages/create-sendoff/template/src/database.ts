import pg from "pg";
import { logErrorOf, setting } from "./lifetime.js";

export const database = new pg.Pool({ connectionString: setting("DATABASE_URL"), connectionTimeoutMillis: 5000 });
database.on("error", logErrorOf("PostgreSQL"));
// The pool listens only to idle clients. A busy one's error also fails its query, which reports it.
database.on("connect", (client) => client.on("error", () => undefined));

export async function inTransaction<T>(work: (tx: pg.PoolClient) => Promise<T>): Promise<T> {
  const tx = await database.connect();
  try {
    await tx.query("begin");
    const result = await work(tx);
    await tx.query("commit");
    tx.release();
    return result;
  } catch (error) {
    // Ending the connection rolls back, even if it is broken.
    tx.release(true);
    throw error;
  }
}
