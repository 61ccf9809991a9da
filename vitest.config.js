import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";

/** Suites that need more than Node and git, by their folder under test/. */
const OPTIONAL = ["browser", "etcd", "live-agents", "package", "tools"];
/** The simulation replaces a module, which must not reach other test files. */
const APART = [...OPTIONAL, "simulation"];

const patience = { testTimeout: 60_000, hookTimeout: 60_000 };

export default defineConfig({
  test: {
    // Many tests wait for a process or a timer, so one worker more than there are cores keeps them all busy.
    maxWorkers: availableParallelism() + 1,
    projects: [
      {
        test: {
          ...patience,
          name: "core",
          // Loading the source anew for each file would take longer than most files do.
          isolate: false,
          include: ["test/**/*.test.ts"],
          exclude: APART.map((name) => `test/${name}/**`),
          setupFiles: ["test/support/setup.ts"],
        },
      },
      ...APART.map((name) => ({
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
