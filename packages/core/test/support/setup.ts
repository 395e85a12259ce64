// Runs before every test file: an emptied environment, a throwaway home and seeded properties.
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll } from "vitest";
import { cleanEnvironment } from "./sandbox.ts";

const root = realpathSync(mkdtempSync(join(tmpdir(), "shj-")));
const environment = cleanEnvironment(root);
for (const name of Object.keys(process.env)) {
  if (!/^(VITEST|SHIJIMI_(LAB|INSTALLED|NO_SKIP)$|NODE_ENV$)/.test(name)) delete process.env[name];
}
Object.assign(process.env, environment);
fc.configureGlobal({ seed: 20270102 });
afterAll(() => rmSync(root, { recursive: true, force: true, maxRetries: 5 }));
