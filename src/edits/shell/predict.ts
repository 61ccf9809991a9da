import type { Effect } from "./effects.js";
import { Forecast } from "./forecast.js";
import { namesWriter } from "./may-write.js";
import { Scope } from "./scope.js";
import { runScript } from "./walk.js";

/** The full analysis behind `shellEffects`. */
export async function predict(command: string, cwd: string): Promise<Effect[]> {
  const patterns = /[*?[{]/.test(command) ? await import("./patterns.js") : undefined;
  const forecast = new Forecast(patterns, namesWriter(command));
  try {
    runScript(command, new Scope(forecast, cwd));
  } catch {
    // The work limit or the stack ran out. What was found up to there still holds.
  }
  return forecast.effects;
}
