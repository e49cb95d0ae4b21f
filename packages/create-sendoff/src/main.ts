import { parseArgs } from "node:util";
import { create } from "./create.js";

const USAGE = `usage: npm create sendoff FOLDER [-- --tarballs DIR]

Writes a TypeScript service into FOLDER, which must be new or empty.
--tarballs DIR  depend on the tarballs that \`cargo xtask dist\` put there`;

const printable = (text: string): string => text.replace(/[^\P{Cc}\n]/gu, "?");

function readArguments(): { folder: string; tarballs?: string } | undefined {
  try {
    const options = { tarballs: { type: "string" }, help: { type: "boolean", short: "h" } } as const;
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    const [folder, another] = positionals;
    if (values.help) return void console.log(USAGE);
    if (!folder || another !== undefined) throw new Error("name one folder");
    return { folder, tarballs: values.tarballs };
  } catch (error) {
    console.error(printable(`error: ${(error as Error).message}\n\n${USAGE}`));
    process.exitCode = 2;
    return undefined;
  }
}

const given = readArguments();
if (given) {
  try {
    create(given.folder, given.tarballs);
    const steps = ["npm install", "docker compose up --detach --wait", "npm run migrate"].map((step) => `  ${step}\n`).join("");
    console.log(printable(`Wrote ${given.folder}. In that folder, run:\n\n${steps}\nIts README has the rest.`));
  } catch (error) {
    console.error(printable(`error: ${(error as Error).message}`));
    process.exitCode = 1;
  }
}
