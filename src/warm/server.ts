/**
 * An agent's warm process. It answers one hook at a time, with that call's folder, environment and parent, and keeps
 * nothing between calls but loaded code. Whenever in doubt it ends: the client then runs `kiwi hook`, which starts another.
 */
import fs from "node:fs";
import { delimiter, join } from "node:path";
import { attempt } from "../attempt.js";
import { deferring } from "../delivery.js";
import { repositoryAround } from "../git/repository.js";
import { elapsedMs } from "../sleep.js";
import { actAsChildOf, isGone, ownProcess, processOf } from "../workspace/processes.js";
import { statOf } from "../workspace/stat.js";
import { type Call, parseCall } from "./call.js";
import { OVERDUE_MS, SIGNAL, type WarmFolder } from "./folder.js";

const IDLE_MS = 10 * 60_000;
const CHECK_EVERY_MS = 1000;

/** Gives one line for stdout and one for stderr. Either may be empty. */
type Answerer = (agent: string, payload: string, env: NodeJS.ProcessEnv) => Promise<[string, string, ...unknown[]]>;

export function serve(folder: WarmFolder, answerer: Answerer): void {
  const agent = processOf(folder.agentPid);
  const installation = installationIn(process.env);
  const own = ownProcess();
  let place = placeOfWork();
  let lastCallAt = elapsedMs();
  let isAnswering = false;

  const isReplaced = (): boolean => folder.named()?.pid !== own.pid;
  const end = (): never => {
    if (!isReplaced()) folder.remove();
    process.exit(0);
  };

  async function takeCall(): Promise<void> {
    if (isAnswering || !fs.existsSync(folder.call)) return;
    if (isReplaced()) end();
    const bytes = fs.readFileSync(folder.call);
    // The client is still writing, so the signal was not its own.
    if (bytes.at(-1) !== 0) return;
    isAnswering = true;
    const call = parseCall(bytes);
    const answer = fs.openSync(folder.answer, "a");
    fs.writeSync(answer, "taken\n");
    const isEntered = call !== undefined && attempt(() => enter(call));
    const isOutdated = isEntered && installationIn(process.env) !== installation;
    if (isEntered && !isOutdated) {
      const [[output, warning], spend] = await deferring(() => answerer(call.agent, call.payload, process.env));
      // The agent has given up on this hook, so nobody hears the answer.
      if (isGone({ pid: call.client, started: "" })) end();
      fs.writeFileSync(answer, `answered\n${output}\n${warning}\n`);
      // The client withdraws and then looks for an answer, and this does the reverse, so at least one sees the other.
      if (statOf(folder.call)?.size !== bytes.length) end();
      spend();
      place = placeOfWork();
    } else {
      fs.writeSync(answer, "declined\n");
    }
    fs.closeSync(answer);
    if (isOutdated) folder.remove();
    else for (const file of [folder.answer, folder.call]) fs.unlinkSync(file);
    attempt(() => process.kill(Number.parseInt(bytes.toString("latin1", 0, 16), 10), SIGNAL));
    if (isOutdated) end();
    rest();
  }

  /** A process that stands in a folder keeps its disk from being unmounted. */
  function rest(): void {
    process.chdir("/");
    lastCallAt = elapsedMs();
    isAnswering = false;
  }

  function isNeeded(): boolean {
    const isAbandoned = Date.now() - (statOf(folder.call)?.mtimeMs ?? Date.now()) > OVERDUE_MS;
    if (isAbandoned || isReplaced() || elapsedMs() - lastCallAt > IDLE_MS) return false;
    return isAnswering || (agent !== undefined && !isGone(agent) && fs.existsSync(place));
  }

  process.on("uncaughtException", end).on("SIGTERM", end).on(SIGNAL, takeCall);
  setInterval(() => isNeeded() || end(), CHECK_EVERY_MS);
  rest();
  fs.writeFileSync(folder.process, `${own.pid} ${own.started}\n`, { flag: "wx" });
}

function enter({ client, cwd, umask, env }: Call): void {
  process.chdir(cwd);
  process.umask(umask);
  actAsChildOf(client);
  for (const name of Object.keys(process.env)) if (!Object.hasOwn(env, name)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (process.env[name] !== value) process.env[name] = value;
}

function placeOfWork(): string {
  return repositoryAround(process.cwd())?.gitFolder ?? process.cwd();
}

/** It changes when `kiwi hook` would run other code than this process has, or in a Node that is set up otherwise. */
function installationIn({ PATH = "", NODE_OPTIONS, NODE_EXTRA_CA_CERTS }: NodeJS.ProcessEnv): string {
  const onPath = PATH.split(delimiter)
    .map((folder) => join(folder, "kiwi"))
    .find((file) => statOf(file)?.isFile());
  const files = [onPath ?? "", import.meta.filename].map((file) => statOf(file));
  return JSON.stringify([files.map((stats) => [stats?.ino, stats?.ctimeMs]), NODE_OPTIONS, NODE_EXTRA_CA_CERTS]);
}
