import type { Repository } from "../git/repository.js";
import type { ChangeRecord } from "./model.js";

export * from "./model.js";

export interface RecordOptions {
  now?: number;
  env?: NodeJS.ProcessEnv;
}

export function withRecord<T>(
  _repository: Repository,
  _work: (record: ChangeRecord) => T,
  _options?: RecordOptions,
): T {
  throw new Error("the record of changes is not built yet");
}
