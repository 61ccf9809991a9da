import { expect, onTestFinished, test, vi } from "vitest";
import { withSandboxAdvice } from "../../src/cli/sandbox.js";
import { badInput, messageOf, unavailable } from "../../src/core/errors.js";

test("what a sandbox forbids comes with a way on, and other errors stay as they are", async () => {
  vi.stubEnv("CODEX_SESSION_ID", "s");
  onTestFinished(() => void vi.unstubAllEnvs());
  const forbidden = Object.assign(new Error("EROFS: read-only file system"), { syscall: "open" });
  expect(await withSandboxAdvice(forbidden)).toMatchObject({
    code: "unavailable",
    message: expect.stringMatching(/^not allowed here: EROFS.* system\. If this shell .* outside the sandbox$/),
  });
  expect(messageOf(await withSandboxAdvice(unavailable(forbidden)))).toMatch(/kiwi_claim.*outside the sandbox$/);
  const other = badInput("path is required");
  expect(await withSandboxAdvice(other)).toBe(other);
});
