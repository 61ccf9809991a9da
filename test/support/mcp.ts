import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { onTestFinished } from "vitest";
import { KIWI } from "./processes.js";
import { cleanEnv } from "./scratch.js";

export interface McpOptions {
  /** Use the newest protocol, and not that of 2025. */
  modern?: boolean;
}

async function connected(transport: Parameters<Client["connect"]>[0], { modern }: McpOptions) {
  const client = new Client({ name: "test", version: "1" }, modern ? { versionNegotiation: { mode: "auto" } } : {});
  await client.connect(transport);
  onTestFinished(() => client.close());
  const call = async (name: string, args = {}, { _meta, signal }: { _meta?: any; signal?: AbortSignal } = {}) => {
    const result = await client.callTool({ name, arguments: args, _meta }, { signal });
    return { isError: !!result.isError, text: (result.content as any)[0].text, data: result.structuredContent as any };
  };
  return { client, call };
}

export function mcpOverStdio(cwd: string, env = {}, options: McpOptions = {}) {
  const clean = JSON.parse(JSON.stringify(cleanEnv(env)));
  return connected(
    new StdioClientTransport({ command: process.execPath, args: [KIWI, "mcp"], cwd, env: clean }),
    options,
  );
}

export function mcpOverHttp(url: string, headers = {}, options: McpOptions = {}) {
  return connected(new StreamableHTTPClientTransport(new URL(`${url}/mcp`), { requestInit: { headers } }), options);
}
