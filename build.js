// Bundles the command and the library into dist/.
import { rmSync } from "node:fs";
import { build } from "rolldown";

const common = {
  platform: "node",
  // proper-lockfile is given its own file functions, so it has no use for graceful-fs, which is slow to load.
  resolve: { alias: { "graceful-fs": "node:fs" } },
};

rmSync("dist", { recursive: true, force: true });

// CommonJS starts faster than ES modules, and each `import()` becomes a chunk that loads only when it is needed.
await build({
  ...common,
  input: { cli: "src/cli/main.ts" },
  output: {
    dir: "dist/cli",
    format: "cjs",
    dynamicImportInCjs: false,
    entryFileNames: "[name].cjs",
    chunkFileNames: "[name]-[hash].cjs",
  },
});

await build({
  ...common,
  input: "src/index.ts",
  // The app must be an instance of the user's own Hono.
  external: [/^hono($|\/)/],
  checks: { ineffectiveDynamicImport: false },
  output: { dir: "dist/library", format: "esm" },
});
