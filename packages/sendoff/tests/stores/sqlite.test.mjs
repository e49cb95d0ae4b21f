import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { conformance } from "./conformance.mjs";

const folder = await mkdtemp(join(tmpdir(), "sendoff-sqlite-"));
await conformance("sqlite", { url: join(folder, "outbox.db"), stop: () => rm(folder, { recursive: true }) });
