import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { type Draft, type Entry, type Store, seqAfter } from "../../src/store/store.js";
import { until } from "../support/processes.js";

/** Gives a new, empty state, as a function that opens one more store on it. Stores close when the test ends. */
export type NewState = () => () => Store;

export function increment(draft: Draft) {
  const count = ((draft.get("count") as number | undefined) ?? 0) + 1;
  draft.put("count", count);
  draft.emit({ count });
  return count;
}

export const valueAt = (store: Store, key: string) => store.read((view) => view.get(key));

export async function historyOf(store: Store) {
  const entries: Entry[] = [];
  for await (const page of store.history()) entries.push(...page);
  return entries;
}

export const upTo = (last: number) => Array.from({ length: last }, (_, n) => n + 1);

const countsIn = (entries: Entry[]) => entries.flatMap(({ events }) => events.map((event: any) => event.count));

/** What every `Store` promises. */
export function storeSuite(newState: NewState) {
  test("a new store is empty", async () => {
    const store = newState()();
    expect(await store.read((view) => [view.get("a"), view.scan("")])).toEqual([undefined, []]);
    expect(countsIn(await historyOf(store))).toEqual([]);
  });

  test("records are put, scanned by prefix and deleted, and outlast the store", async () => {
    const open = newState();
    const first = open();
    const odd = 'a/\u00e9 \u{1f95d}\n"\\';
    await first.commit((draft) => {
      for (const key of ["a/1", "a/b/2", "ab/3", "gone", odd]) draft.put(key, { key });
    });
    await first.commit((draft) => draft.put("gone", null));
    await first.close();
    const second = open();
    expect(await valueAt(second, "gone")).toBeUndefined();
    expect(new Map(await second.read((view) => view.scan("a/")))).toEqual(
      new Map(["a/1", "a/b/2", odd].map((key) => [key, { key }])),
    );
  });

  test("a decision that throws leaves nothing, and spares those committed with it", async () => {
    const open = newState();
    const store = open();
    const failing = (draft: Draft) => {
      increment(draft);
      draft.put("half", 1);
      throw new Error("no");
    };
    const results = await Promise.allSettled([increment, failing, increment].map((decide) => store.commit(decide)));
    expect(results).toMatchObject([{ value: 1 }, { reason: { message: "no" } }, { value: 2 }]);
    expect(await valueAt(open(), "half")).toBeUndefined();
    expect(countsIn(await historyOf(store))).toEqual([1, 2]);
  });

  test("a look that throws fails only itself", async () => {
    const store = newState()();
    const failing = store.read(() => JSON.parse("{"));
    const other = valueAt(store, "a");
    await expect(failing).rejects.toThrow(SyntaxError);
    expect(await other).toBeUndefined();
  });

  test("commits from several stores form one order, with none lost or repeated", async () => {
    const open = newState();
    const stores = [open(), open(), open()];
    const counts: number[] = [];
    const count = async (store: Store) => {
      for (let n = 0; n < 25; n++) counts.push(await store.commit(increment));
    };
    await Promise.all(stores.flatMap((store) => upTo(4).map(() => count(store))));
    expect(counts.sort((a, b) => a - b)).toEqual(upTo(300));
    expect(countsIn((await historyOf(open())).reverse())).toEqual(upTo(300));
  });

  test("neither a read nor a decision that writes nothing is older than an acknowledged commit", async () => {
    const open = newState();
    const [writer, reader, decider] = [open(), open(), open()];
    for (const count of upTo(30)) {
      await writer.commit(increment);
      const seen = [valueAt(reader, "count"), decider.commit((draft) => draft.get("count"))];
      expect(await Promise.all(seen)).toEqual([count, count]);
    }
  });

  test("a read never shows a decision that did not count", async () => {
    const open = newState();
    const stores = [open(), open()];
    const decided = new Set<unknown>([undefined]);
    const seen: unknown[] = [];
    const work = async (store: Store) => {
      for (let n = 0; n < 40; n++) {
        const committing = store.commit((draft) => {
          draft.put("latest", Math.random());
          return draft.get("latest");
        });
        await new Promise(setImmediate);
        seen.push(await valueAt(store, "latest"));
        decided.add(await committing);
      }
    };
    await Promise.all(stores.map(work));
    expect(seen.filter((value) => !decided.has(value))).toEqual([]);
  });

  test("entries are numbered by their events, and a commit of nothing takes no number", async () => {
    const store = newState()();
    await store.commit(increment);
    const start = (await store.position())!;
    await store.commit((draft) => upTo(3).map(() => increment(draft)));
    await store.commit(() => {});
    await store.commit((draft) => draft.put("quiet", 1));
    const [quiet, triple] = await historyOf(store);
    expect(triple).toMatchObject({ seq: start, changes: [["count", 4]] });
    expect(quiet).toMatchObject({ seq: start + 3, events: [] });
    expect(await store.position()).toBe(seqAfter(quiet!));
  });

  test("a follower hears of its own commits and of others' without asking, in order, until it stops", async () => {
    const open = newState();
    const [own, other] = [open(), open()];
    await own.commit((draft) => draft.put("start", 1));
    const heard: Entry[] = [];
    const stop = own.follow((entry) => entry !== "gap" && heard.push(entry));
    for (const store of [other, own, other, other]) await store.commit(increment);
    await until(() => heard.length === 4);
    stop();
    await own.commit(increment);
    expect(countsIn(heard)).toEqual(upTo(4));
  });

  test("a commit of several megabytes is whole, for stores that were open and stores that were not", async () => {
    const open = newState();
    const [writer, early] = [open(), open()];
    await early.commit(increment);
    const records = upTo(1000).map((n) => [`big/${n}`, randomBytes(2048).toString("hex")] as const);
    await writer.commit((draft) => {
      for (const [key, value] of records) draft.put(key, value);
    });
    for (const store of [early, open()]) {
      expect(new Map(await store.read((view) => view.scan("big/")))).toEqual(new Map(records));
    }
  });

  test("the history is bounded and has no holes, and the state survives its trimming", async () => {
    const open = newState();
    const [writer, sleeper] = [open(), open()];
    await sleeper.commit((draft) => draft.put("early", 1));
    for (const _ of upTo(400)) {
      await writer.commit((draft) => {
        increment(draft);
        draft.put("filler", randomBytes(8).toString("hex").repeat(10_000));
      });
    }
    await writer.close();
    const counts = countsIn((await historyOf(open())).reverse());
    expect(counts.length).toBeGreaterThan(10);
    expect(counts.length).toBeLessThan(400);
    expect(counts).toEqual(upTo(400).slice(-counts.length));
    for (const store of [sleeper, open()]) {
      expect(await store.read((view) => [view.get("early"), view.get("count")])).toEqual([1, 400]);
    }
  });

  test("closing finishes what was asked for, and refuses the rest", async () => {
    const store = newState()();
    const last = store.commit(increment);
    await store.close();
    expect(await last).toBe(1);
    await expect(store.commit(increment)).rejects.toMatchObject({ code: "unavailable" });
    await expect(valueAt(store, "count")).rejects.toMatchObject({ code: "unavailable" });
  });
}
