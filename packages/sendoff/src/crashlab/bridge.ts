// A loopback server through which the binary reaches this process's functions.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import type { Adapter, Handler } from "./types.js";

export type Bridge = {
  /** `/hook`, `/reset` and `/observe` are under it. It has a random path, so that nothing else can call `reset`. */
  url: string;
  /** What the adapter threw, if it did. */
  errors: unknown[];
  close(): void;
};

export async function openBridge(handler: Handler | undefined, adapter: Adapter): Promise<Bridge> {
  const base = `/${randomUUID()}`;
  const errors: unknown[] = [];

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (handler && request.url === `${base}/hook`) {
      return deliver(handler, request, response).catch(() => void response.writeHead(500).end());
    }
    if (request.url !== `${base}/reset` && request.url !== `${base}/observe`) return void response.writeHead(404).end();
    try {
      const state = request.url.endsWith("/observe") ? await adapter.observe?.() : void (await adapter.reset?.());
      response.end(JSON.stringify(state ?? null));
    } catch (error) {
      errors.push(error);
      response.writeHead(500).end();
    }
  }

  const server = createServer((request, response) => void answer(request, response)).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${base}`,
    errors,
    close: () => server.close().closeAllConnections(),
  };
}

async function deliver(handler: Handler, request: IncomingMessage, response: ServerResponse): Promise<void> {
  const hangUp = new AbortController();
  response.on("close", () => response.writableEnded || hangUp.abort());
  const init = {
    method: "POST",
    headers: request.headers as Record<string, string>,
    body: await buffer(request),
    signal: hangUp.signal,
  };
  const reply = await handler(new Request(`http://${request.headers.host}/hook`, init));
  const body = Buffer.from(await reply.arrayBuffer());
  response.writeHead(reply.status).end(body);
}
