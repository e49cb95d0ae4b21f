// An HTTPS receiver that wants a client certificate, and checks each signature with the standard's own library.
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";

import { Webhook } from "standardwebhooks";

const [folder, port, ...secrets] = process.argv.slice(2);
const [ca, cert, key] = ["ca.crt", "server.crt", "server.key"].map((name) => readFileSync(`${folder}/${name}`));

createServer({ ca, cert, key, requestCert: true }, async (request, response) => {
  const body = await buffer(request);
  try {
    for (const secret of secrets) new Webhook(secret).verify(body, request.headers);
    response.end();
  } catch (error) {
    response.writeHead(400).end(error.message);
  }
}).listen(Number(port), "127.0.0.1", () => console.log("listening"));
