import type { AppOptions } from "../../src/index.js";
import { scratchRepo } from "./scratch.js";
import { type apiOf, testApp } from "./server.js";
import { bearer, tokensOf } from "./tokens.js";

/** The Mesh routes for one caller, who is given by a token or a name. */
export function meshClient({ request }: Pick<ReturnType<typeof apiOf>, "request">, who: string, subAgent?: string) {
  const credentials = who.startsWith("kiwi_") ? { headers: bearer(who), actor: subAgent } : { actor: who };
  const post = (route: string, body?: unknown) => request("POST", `/api/mesh/${route}`, { ...credentials, body });
  const get = (route: string) => request("GET", `/api/mesh/${route}`, credentials);
  return {
    post,
    get,
    claim: (files: string[], options = {}) => post("claim", { files, ...options }),
    release: (files: string[]) => post("release", { files }),
    check: async (file: string) => (await get(`claim/check?files=${file}`)).body.data.files[0],
    session: async (subAgentName: string): Promise<string> => (await post("session", { subAgentName })).body.data.token,
  };
}

/** An app in this process, whose clock stands at 14:00 until it is moved. */
export function meshApp(options: AppOptions = {}, root = scratchRepo()) {
  const api = testApp(root, options);
  return {
    ...api,
    root,
    tokens: tokensOf(root, api.clock),
    as: (who: string, subAgent?: string) => meshClient(api, who, subAgent),
    /** Moves the clock on. */
    pass: (minutes: number, seconds = 0) => {
      api.clock.now += (minutes * 60 + seconds) * 1000;
    },
    /** `path holder` for each live claim, sorted. */
    held: async () => (await api.list()).map(({ path, claimed_by }) => `${path} ${claimed_by}`).sort(),
  };
}

/** A time of the test clock's day, as Mesh writes it. */
export const at = (time: string) => `2027-01-01T${time}.000Z`;
