// Running `sdag`, which $SDAG names, on the fixtures.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { pathToFileURL } from "node:url";

const folder = mkdtempSync(join(tmpdir(), "sdag-page-"));
after(() => rmSync(folder, { recursive: true }));
let pages = 0;

export const fixture = (name) => readFileSync(new URL(`../fixtures/${name}`, import.meta.url), "utf8");

/** What a command prints, whatever its exit status. */
export const sdag = (args, input) => spawnSync(process.env.SDAG, args, { input, encoding: "utf8" }).stdout;

/** Writes the page of a log, and returns its address. */
export function pageOf(log, options = []) {
  const file = join(folder, `${(pages += 1)}.html`);
  execFileSync(process.env.SDAG, ["view", "-o", file, ...options], { input: log, stdio: "pipe" });
  return pathToFileURL(file).href;
}
