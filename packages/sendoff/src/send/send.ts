import { badArgument } from "./errors.js";
import { messageRow, publicationRow } from "./message.js";
import { type Transaction, queryOf, select } from "./transaction.js";
import type { Message, Publication, Sender, Sent, TopicsOf } from "./types.js";

const ARGUMENTS = "m->>'topic', m->>'payload', m->>'key', (m->>'options')::jsonb, (m->>'headers')::jsonb";

// PostgreSQL calls a volatile function after sorting, so the ids rise in the array's order.
const SEND = `select sendoff.send(m->>'queue', ${ARGUMENTS})::text as id
from jsonb_array_elements($1::text::jsonb) with ordinality as messages (m, n) order by n`;

const PUBLISH = `select sendoff.publish(${ARGUMENTS})::text as copies from (select $1::text::jsonb) as message (m)`;

/** Writes a message in `tx`. A relay delivers it if `tx` commits. */
export async function send(tx: Transaction, message: Message): Promise<Sent> {
  const [id] = await select(tx, SEND, [messageRow("message", message)]);
  return { id: String(id) };
}

/** Writes all the messages with one statement, in order. */
export async function sendMany(tx: Transaction, messages: readonly Message[]): Promise<Sent[]> {
  if (!Array.isArray(messages)) throw badArgument("messages must be an array. For one message, use send");
  const rows = Array.from(messages, (message: Message, index) => messageRow(`messages[${index}]`, message));
  if (rows.length === 0) {
    // A pool passed by mistake shows now, not on the first day that there is something to send.
    queryOf(tx);
    return [];
  }
  return (await select(tx, SEND, rows)).map((id) => ({ id }));
}

/** Writes a copy for each queue that subscribes to the topic, and gives the number of copies. */
export async function publish(tx: Transaction, message: Publication): Promise<number> {
  const [copies] = await select(tx, PUBLISH, publicationRow("message", message));
  return Number(copies);
}

/** The same three functions, for only these queues, topics and payloads. The compiler does the checking. */
export function createSender<Queues, Topics = TopicsOf<Queues>>(): Sender<Queues, Topics> {
  return { send, sendMany, publish };
}
