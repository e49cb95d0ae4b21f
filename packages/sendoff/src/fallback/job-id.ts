import { randomBytes } from "node:crypto";

/** 96 bits in base64. A UUID is slower to make, and its length slows Redis's script too. The inbox knows this shape. */
const LENGTH = 16;
const IDS_AT_ONCE = 128;

let random = "";
let used = 0;

export function newJobId(): string {
  if (used === random.length) [random, used] = [randomBytes((IDS_AT_ONCE * LENGTH * 3) / 4).toString("base64url"), 0];
  return `sendoff-${random.slice(used, (used += LENGTH))}`;
}
