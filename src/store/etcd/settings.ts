import fs from "node:fs";
import { createSecureContext, type SecureContext } from "node:tls";
import { badInput, messageOf } from "../../core/errors.js";

const STORE_URL = /^etcd(s?):\/\/([^/?#]+)\/(\w[\w.-]{0,99})\/?(?:\?compact=([^&#]+))?$/i;
const HOST_AND_PORT = /^(\[[\da-f:.]+\]|[\w.-]+):\d+$/i;

/** Where a workspace is kept, and how to be let in. */
export interface Settings {
  /** Such as `https://10.0.0.1:2379`. */
  origins: string[];
  workspace: string;
  /** The URL's `compact` parameter, as typed. */
  compact?: string;
  user?: { name: string; password: string };
  secureContext?: SecureContext;
}

/** No error here repeats the URL, in which someone may have typed a password. */
export function readSettings(url: string, env: NodeJS.ProcessEnv): Settings {
  if (url.includes("@")) {
    throw badInput("invalid store", "the URL takes no user or password: set KIWI_ETCD_USER and KIWI_ETCD_PASSWORD");
  }
  const [, secure, hosts, workspace, compact] = STORE_URL.exec(url.trim()) ?? [];
  if (!hosts || !workspace) {
    throw badInput(
      "invalid store",
      "expected etcd://HOST:PORT[,HOST:PORT...]/WORKSPACE or etcds://..., " +
        "where WORKSPACE is up to 100 letters, digits, dots, dashes and underscores",
    );
  }
  const origins = hosts.split(",").map((host, position) => {
    const origin = `http${secure ? "s" : ""}://${host.trim()}`;
    if (HOST_AND_PORT.test(host.trim()) && URL.canParse(origin)) return origin;
    throw badInput("invalid store", `endpoint ${position + 1} is not HOST:PORT`);
  });
  const user = readUser(env);
  if (user && !secure && !origins.every(isOnThisMachine) && env.KIWI_ETCD_INSECURE !== "1") {
    throw badInput(
      "invalid store",
      "etcd:// would send the password unencrypted. Use etcds://, or set KIWI_ETCD_INSECURE=1 if the network is trusted",
    );
  }
  return { origins, workspace, compact, user, secureContext: readTls(env, Boolean(secure)) };
}

function isOnThisMachine(origin: string): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(origin).hostname);
}

function readUser({ KIWI_ETCD_USER: name, KIWI_ETCD_PASSWORD: password }: NodeJS.ProcessEnv): Settings["user"] {
  if (name && password) return { name, password };
  if (name || password) throw badInput("invalid store", "set both KIWI_ETCD_USER and KIWI_ETCD_PASSWORD, or neither");
  return undefined;
}

function readTls(env: NodeJS.ProcessEnv, isSecure: boolean): SecureContext | undefined {
  const [ca, cert, key] = ["KIWI_ETCD_CACERT", "KIWI_ETCD_CERT", "KIWI_ETCD_KEY"].map((name) => {
    const file = env[name];
    if (!file) return undefined;
    if (!isSecure) throw badInput("invalid store", `${name} is set, but etcd:// does not use TLS. Use etcds://`);
    try {
      return fs.readFileSync(file);
    } catch {
      // The system's message would quote the value, which may be a key that was pasted in.
      throw badInput("invalid store", `${name} must be the path of a readable PEM file`);
    }
  });
  if (!cert !== !key) throw badInput("invalid store", "set both KIWI_ETCD_CERT and KIWI_ETCD_KEY, or neither");
  try {
    return isSecure ? createSecureContext({ ca, cert, key }) : undefined;
  } catch (error) {
    throw badInput("invalid store", `KIWI_ETCD_CERT and KIWI_ETCD_KEY cannot be used: ${messageOf(error)}`);
  }
}
