import { createInterface } from "node:readline";

import { NestFactory } from "@nestjs/core";

import { AppModule } from "./app.module.js";
import { SignUpService } from "./sign-up.service.js";

const app = await NestFactory.createApplicationContext(AppModule, { logger: ["error"] });
const service = app.get(SignUpService);

console.log("type an address to sign it up");
for await (const address of createInterface({ input: process.stdin })) {
  await service.signUp(address).catch((error: unknown) => console.log(`add failed: ${String(error)}`));
}
await app.close();
