import { defineConfig } from "vitest/config";

// Two kinds of test run only where their script has prepared the ground: `npm run test:agents` makes a
// sealed lab for the real agent programs, and `npm run test:install` installs the packages elsewhere.
const kind = process.env.SHIJIMI_LAB ? "agents" : process.env.SHIJIMI_INSTALLED ? "install" : undefined;

export default defineConfig({
  test: {
    include: [kind ? `packages/*/test/**/*.${kind}.test.ts` : "{packages/*/test,examples}/**/*.test.ts"],
    exclude: ["**/node_modules/**", ...(kind ? [] : ["**/*.{agents,install}.test.ts"])],
    setupFiles: ["packages/core/test/support/setup.ts"],
    // Built packages load natively, as they do for users.
    server: { deps: { external: [/\/packages\/[^/]+\/dist\//] } },
    maxWorkers: 2,
    testTimeout: 120_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
  },
});
