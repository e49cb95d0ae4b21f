import { randomBytes } from "node:crypto";
import { cpSync, existsSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const TEMPLATE = fileURLToPath(new URL("../template", import.meta.url));

type Dependencies = Record<string, string>;
type Manifest = { name: string; dependencies: Dependencies; devDependencies: Dependencies; optionalDependencies?: Dependencies };

/** Checks everything before it writes anything. */
export function create(folder: string, tarballs?: string): void {
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0)) {
    throw new Error(`${folder} exists and is not empty; name a new folder`);
  }
  const manifest = JSON.parse(readFileSync(join(TEMPLATE, "package.json"), "utf8")) as Manifest;
  manifest.name = packageName(basename(resolve(folder)));
  if (tarballs !== undefined) useTarballs(manifest, resolve(tarballs));

  cpSync(TEMPLATE, folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  // npm leaves a .gitignore out of a package.
  renameSync(join(folder, "gitignore"), join(folder, ".gitignore"));
  const example = readFileSync(join(folder, ".env.example"), "utf8");
  const settings = example.replace("WEBHOOK_SECRET=", () => `WEBHOOK_SECRET=whsec_${randomBytes(32).toString("base64")}`);
  writeFileSync(join(folder, ".env"), settings, { mode: 0o600 });
}

function packageName(folder: string): string {
  const words = folder.toLowerCase().match(/[a-z0-9]+/g) ?? ["service"];
  return words.join("-").slice(0, 214);
}

function useTarballs(manifest: Manifest, folder: string): void {
  const version = manifest.dependencies.sendoff?.replace("^", "");
  const path = (name: string): string => join(folder, `${name}-${version}.tgz`);
  for (const [list, name] of [[manifest.dependencies, "sendoff"], [manifest.devDependencies, "eslint-plugin-sendoff"]] as const) {
    if (!existsSync(path(name))) throw new Error(`there is no ${path(name)}; run \`cargo xtask dist\` first`);
    list[name] = `file:${path(name)}`;
  }
  const program = `sendoff-${process.platform}-${process.arch}`;
  if (existsSync(path(program))) manifest.optionalDependencies = { [program]: `file:${path(program)}` };
}
