/** `status-worker.ts` with all that it imports, as the build bundles it. */
export const source: string;
