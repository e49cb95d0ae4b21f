import { database, inTransaction } from "./database.js";
import { jobOptions, send } from "./jobs.js";

export type NewOrder = { email: string; cents: number };
export type Order = NewOrder & { id: number; receipts: number };

export function isNewOrder(value: unknown): value is NewOrder {
  const { email, cents } = Object(value) as Record<string, unknown>;
  const isEmail = typeof email === "string" && email.length <= 254 && /^[^\s@\0]+@[^\s@\0]+$/.test(email);
  return isEmail && typeof cents === "number" && Number.isInteger(cents) && cents > 0 && cents < 2 ** 31;
}

/** The order and its message commit together, or neither does. */
export function placeOrder({ email, cents }: NewOrder): Promise<number> {
  return inTransaction(async (tx) => {
    const { rows } = await tx.query<{ id: number }>("insert into orders (email, cents) values ($1, $2) returning id", [email, cents]);
    const order = rows[0].id;
    // The key lets `sendoff search --key` find the message.
    await send(tx, { queue: "receipts", topic: "write", payload: { order }, key: `order-${order}`, options: jobOptions });
    return order;
  });
}

export async function findOrder(id: number): Promise<Order | undefined> {
  const sql = "select *, (select count(*)::int from receipts where order_id = id) as receipts from orders where id = $1";
  return (await database.query<Order>(sql, [id])).rows[0];
}
