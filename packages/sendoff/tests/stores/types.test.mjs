import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";

import { root } from "../support/servers.mjs";

test("the real clients fit the stores' types", () => {
  const flags = "--ignoreConfig --strict --noEmit --skipLibCheck --module nodenext --target es2023 --types node".split(" ");
  const tsc = join(root, "node_modules/typescript/bin/tsc");
  const { status, stdout } = spawnSync(process.execPath, [tsc, ...flags, "packages/sendoff/tests/stores/clients.types.mts"], { cwd: root });
  assert.equal(status, 0, String(stdout));
});
