import { defineConfig } from "vitest/config";

// Tests of real agent programs run only inside the sealed lab that `npm run test:agents` sets up.
const inLab = process.env.SHIJIMI_LAB !== undefined;

export default defineConfig({
  test: {
    include: [inLab ? "packages/*/test/**/*.agents.test.ts" : "{packages/*/test,examples}/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(inLab ? [] : ["**/*.agents.test.ts"])],
    setupFiles: ["packages/core/test/support/setup.ts"],
    // Built packages load natively, as they do for users.
    server: { deps: { external: [/\/packages\/[^/]+\/dist\//] } },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
  },
});
