import assert from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { emptyProject, run, tool } from "../support/project.mjs";
import { root, startPostgres } from "../support/servers.mjs";

// The application's pg comes from the checkout by its path, so that the package cannot find one.
const program = (name) => `
async function main() {
  const database = new pg.Pool({ connectionString: process.env.DATABASE_URL });
  const message = { queue: "q", topic: "t", payload: rawJson("[1.10]"), key: "${name}" };
  await runOnce({ database, consumer: "${name}", messageId: "m" }, (tx) => send(tx, message));
  const { rows } = await database.query("select payload::text from sendoff.messages where key = '${name}'");
  console.log(rows[0].payload, typeof createOutbox);
  await database.end();
}
main();
`;
const NAMES = "{ createOutbox, rawJson, runOnce, send }";
const PG = JSON.stringify(join(root, "node_modules/pg/lib/index.js"));
const TYPED = `
import { createSender } from "sendoff";
const { send } = createSender<{ q: { t: number } }>();
send({}, { queue: "q", topic: "t", payload: 1 }).catch((error) => console.log(error.code));
// @ts-expect-error
export const wrong = () => send({}, { queue: "q", topic: "t", payload: "1" });
`;

describe("the packed package", () => {
  let folder, postgres;
  const node = (file) => run(folder, process.execPath, [file], { DATABASE_URL: postgres.url });

  before(async () => {
    postgres = await startPostgres();
    folder = emptyProject({
      "package.json": "{}",
      "app.mjs": `import ${NAMES} from "sendoff"; import pg from ${PG}; ${program("import")}`,
      "app.cjs": `const ${NAMES} = require("sendoff"); const pg = require(${PG}); ${program("require")}`,
      "typed.mts": TYPED,
      "typed.cts": TYPED,
    });
    // `prepack` would rewrite the build while other tests load it.
    const tarball = await run(folder, "npm", ["pack", "--silent", "--ignore-scripts", join(root, "packages/sendoff")]);
    await run(folder, "npm", ["install", "--offline", "--no-audit", "--no-fund", `./${tarball.trim()}`]);
  });
  after(() => postgres.stop());

  it("installs nothing else, and holds only the build and its papers", () => {
    const list = (path) => readdirSync(join(folder, path)).filter((name) => !name.startsWith("."));
    assert.deepEqual(list("node_modules"), ["sendoff"]);
    assert.deepEqual(list("node_modules/sendoff").sort(), ["LICENSE", "README.md", "bin", "dist", "package.json"]);
  });

  it("says which package the command lacks", async () => {
    await assert.rejects(run(folder, process.execPath, ["node_modules/.bin/sendoff"]), /sendoff-\w+-\w+, which holds/);
  });

  it("sends by import", async () => assert.equal(await node("app.mjs"), "[1.10] function\n"));

  it("sends by require", async () => assert.equal(await node("app.cjs"), "[1.10] function\n"));

  it("compiles and runs from TypeScript, in both module systems", async () => {
    const types = ["--types", "node", "--typeRoots", join(root, "node_modules/@types"), "--lib", "es2023"];
    await run(folder, tool("tsc"), ["--strict", "--module", "nodenext", ...types, "typed.mts", "typed.cts"]);
    for (const file of ["typed.mjs", "typed.cjs"]) assert.equal(await node(file), "SENDOFF_NOT_A_TRANSACTION\n");
  });
});
