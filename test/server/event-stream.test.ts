import { expect, test } from "vitest";
import { until } from "../support/processes.js";
import { scratchRepo } from "../support/scratch.js";
import { testApp } from "../support/server.js";

async function listen(api: ReturnType<typeof testApp>, headers = {}) {
  const response = await api.app.request("/api/kiwi/events", { headers });
  const reader = response.body!.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  const readUntil = async (wanted: string) => {
    while (!text.includes(wanted)) text += (await reader.read()).value;
    return [...text.matchAll(/^id: (\d+)\ndata: (.*)\n\n/gm)].map(([, , data]) => JSON.parse(data!));
  };
  return { response, readUntil, cancel: () => reader.cancel() };
}

test("a line break in a note or a path cannot forge an event", async () => {
  const api = testApp(scratchRepo());
  const stream = await listen(api);
  const text = "x\n\nid: 1\ndata: {}\r\n\r\n";
  await api.claim("A", text, { create: true, note: text });
  expect(await stream.readUntil("claimed_by")).toMatchObject([{ op: "claim", path: text, claim: { note: text } }]);
});

test("Last-Event-ID resumes in the middle of a batch", async () => {
  const api = testApp(scratchRepo());
  await api.request("POST", "/api/kiwi/claims", { actor: "A", body: { paths: ["src/a.ts", "src/b.ts"] } });
  const [, first] = (await api.request("GET", "/api/kiwi/history")).body.events;
  const stream = await listen(api, { "Last-Event-ID": String(first.id) });
  await api.release("A", "src/a.ts");
  expect((await stream.readUntil("release")).map(({ op, path }) => `${op} ${path}`)).toEqual([
    "claim src/b.ts",
    "release src/a.ts",
  ]);
});

test.each(["1", "9000000000000000"])("an id that the history does not reach, such as %s, gets a reset", async (id) => {
  const api = testApp(scratchRepo());
  await api.claim("A", "src/a.ts");
  expect(await (await listen(api, { "Last-Event-ID": id })).readUntil("reset")).toMatchObject([{ op: "reset" }]);
});

test("a reader that falls far behind gets a reset, then new events", async () => {
  const api = testApp(scratchRepo());
  const stream = await listen(api);
  const paths = Array.from({ length: 1000 }, (_, n) => `new/${n}`);
  await api.claim("A", "new/", { create: true });
  // Each refused path is an event.
  for (let round = 0; round < 20; round++) {
    await api.request("POST", "/api/kiwi/claims", { actor: "B", body: { paths, create: true } });
  }
  expect((await stream.readUntil("reset")).length).toBeLessThan(10_000);
  await api.claim("B", "README.md");
  expect((await stream.readUntil("README.md")).at(-1)).toMatchObject({ op: "claim", actor: "B" });
});

test("past 256 streams the next is refused, until one closes", async () => {
  const api = testApp(scratchRepo());
  const streams = await Promise.all(Array.from({ length: 256 }, () => listen(api)));
  expect(await api.request("GET", "/api/kiwi/events")).toMatchObject({
    status: 429,
    body: { detail: "the limit is 256" },
  });
  await streams[0]!.cancel();
  await until(async () => (await listen(api)).response.status === 200);
});
