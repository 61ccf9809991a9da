import { defineConfig } from "vitest/config";

/** Suites that need more than Node and git, by their folder under test/. */
const OPTIONAL = ["browser", "etcd", "live-agents", "package"];

const patience = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    projects: [
      {
        test: {
          ...patience,
          name: "core",
          include: ["test/**/*.test.ts"],
          exclude: OPTIONAL.map((name) => `test/${name}/**`),
          setupFiles: ["test/support/setup.ts"],
        },
      },
      ...OPTIONAL.map((name) => ({
        test: {
          ...patience,
          ...(name === "live-agents" && { testTimeout: 180_000 }),
          name,
          include: [`test/${name}/**/*.test.ts`],
          setupFiles: ["test/support/setup.ts"],
        },
      })),
    ],
  },
});
