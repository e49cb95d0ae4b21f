import type { IncomingMessage } from "node:http";
import { badArgument } from "../send/errors.js";

/** The bytes as they were sent, which is what a signature covers. Undefined if there are over `limit`. */
export async function readBody(request: IncomingMessage, limit: number): Promise<Buffer | undefined> {
  // `express.raw()` leaves them in `body`, and NestJS in `rawBody`.
  const { rawBody, body } = request as { rawBody?: unknown; body?: unknown };
  const kept = [rawBody, body].find(Buffer.isBuffer);
  if (kept) return kept.length > limit ? undefined : kept;
  if (request.readableDidRead || request.readableEnded) {
    throw badArgument("a body parser has read this request. Put the webhook's route before it, or use express.raw()");
  }
  if (Number(request.headers["content-length"]) > limit) return undefined;

  const chunks: Buffer[] = [];
  let size = 0;
  // The socket must outlive an early return, to carry the refusal.
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size > limit) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
