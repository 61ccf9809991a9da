/**
 * Edits JSON with comments. jsonc-parser finds the offsets. Its own `modify` is not used, because that
 * reformats the neighbours of a change, and moves or drops the comments next to it.
 */
import { isDeepStrictEqual } from "node:util";
import {
  findNodeAtLocation,
  getNodeValue,
  type JSONPath,
  type Node,
  type ParseError,
  type ParseOptions,
  parse,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser";
import { type Format, indentAt, isTable, lineEndOf, splice } from "./format.js";

export const json: Format = {
  parse: (text) => plainValueOf(treeOf(text)),
  merge: mergeJson,
  remove: removeJson,
};

/** Adds an item to the end of the list at `path`, which need not exist yet. */
export function appendJson(text: string, path: string[], item: unknown): string {
  const list = findNodeAtLocation(treeOf(text), path);
  if (!list) return mergeJson(text, path, [item]);
  if (list.type !== "array") throw new Error(`expected ${path.join(".")} to be a list`);
  return addMember(text, list, "", item);
}

export function removeJson(text: string, path: JSONPath): string {
  const node = findNodeAtLocation(treeOf(text), path);
  const member = node?.parent?.type === "property" ? node.parent : node;
  const siblings = member?.parent?.children;
  if (!member?.parent || !siblings) return text;

  const bare = withoutComments(text);
  const next = bare.slice(endOf(member)).search(/\S/) + endOf(member);
  const comma = bare[next] === "," ? next : siblings.length > 1 ? bare.lastIndexOf(",", member.offset) : undefined;
  const before = text.slice(0, member.offset).trimEnd();
  // The line end after a `//` comment must stay if more follows on the member's last line.
  const followsComment = bare[before.length - 1] === " " && !/^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  const cuts: [number, number][] = [[followsComment ? member.offset : before.length, endOf(member)]];
  if (comma !== undefined) cuts.push([comma, comma + 1]);
  const edited = cuts.sort(([a], [b]) => b - a).reduce((rest, [start, end]) => splice(rest, start, end), text);

  const outer = findNodeAtLocation(treeOf(edited), path.slice(0, -1)) as Node;
  if (edited.slice(outer.offset + 1, endOf(outer) - 1).trim() !== "") return edited;
  if (path.length > 1) return removeJson(edited, path.slice(0, -1));
  return splice(edited, outer.offset + 1, endOf(outer) - 1);
}

export function mergeJson(original: string, path: string[], value: unknown): string {
  const text = withoutComments(original).trim() === "" ? withEmptyObject(original) : original;
  const node = findNodeAtLocation(treeOf(text), path);
  if (!node) {
    const outer = findNodeAtLocation(treeOf(text), path.slice(0, -1));
    const key = path.at(-1) as string;
    if (outer?.type === "object") return addMember(text, outer, `${JSON.stringify(key)}: `, value);
    return mergeJson(text, path.slice(0, -1), { [key]: value });
  }
  if (!isTable(value)) {
    const isSame = isDeepStrictEqual(plainValueOf(node), value);
    return isSame ? text : splice(text, node.offset, endOf(node), JSON.stringify(value));
  }
  if (node.type !== "object") throw new Error(`expected ${path.join(".")} to be an object`);
  return Object.entries(value).reduce((edited, [key, inner]) => mergeJson(edited, [...path, key], inner), text);
}

function addMember(text: string, container: Node, label: string, value: unknown): string {
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  const contentEnd = text.slice(0, close).trimEnd().length;
  const step = text.match(/^([ \t]+)"/m)?.[1] ?? "  ";
  const newLine = lineEndOf(text) + indentAt(text, container.offset);
  const hasTrailingComma = last !== undefined && withoutComments(text).slice(endOf(last), close).includes(",");
  const isOneLine = !text.slice(container.offset, close).includes("\n");

  const member =
    isOneLine && last
      ? ` ${label}${JSON.stringify(value)}`
      : `\n${label}${JSON.stringify(value, null, step)}`.replaceAll("\n", newLine + step);
  const ending = (hasTrailingComma ? "," : "") + (isOneLine && !last ? newLine : "");
  const edited = splice(text, contentEnd, contentEnd, member + ending);
  return last && !hasTrailingComma ? splice(edited, endOf(last), endOf(last), ",") : edited;
}

function treeOf(text: string): Node {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const line = text.slice(0, first.offset).split("\n").length;
    throw new Error(`not valid JSON (${printParseErrorCode(first.error)} on line ${line})`);
  }
  if (tree && tree.type !== "object") throw new Error("expected a JSON object");
  if (tree) refuseRepeatedKeys(tree);
  return tree ?? { type: "object", offset: 0, length: 0, children: [] };
}

/** An edit would go to the first of two equal keys, and programs read the last. */
function refuseRepeatedKeys(node: Node): void {
  const seen = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children?.[0]?.value : child;
    if (seen.has(key)) throw new Error(`the key ${JSON.stringify(key)} stands twice in one object`);
    seen.add(key);
    refuseRepeatedKeys(child);
  }
}

function withEmptyObject(comments: string): string {
  return `${comments}${/(^|\n)$/.test(comments) ? "" : "\n"}{}${lineEndOf(comments)}`;
}

/** Comments become spaces, so that offsets stay the same. With the library's `stripComments` they do not. */
function withoutComments(text: string): string {
  let bare = text;
  visit(text, {
    onComment(offset, length) {
      bare = splice(bare, offset, offset + length, " ".repeat(length));
    },
  });
  return bare;
}

/** The parser's objects have no prototype, which would make them unequal to ordinary ones. */
function plainValueOf(node: Node): unknown {
  return structuredClone(getNodeValue(node));
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

/** What people put in JSON files that is not JSON. Each agent accepts only some of it. */
const EXTRAS = {
  comments: (text: string): boolean => failsUnder(text, { allowTrailingComma: true, disallowComments: true }),
  "trailing commas": (text: string): boolean => failsUnder(text, {}),
  "a byte order mark": (text: string): boolean => text.startsWith("\ufeff"),
};

type Extra = keyof typeof EXTRAS;

/** The first of these that an otherwise valid file has. */
export function extraIn(text: string, extras: Extra[]): Extra | undefined {
  return failsUnder(text, { allowTrailingComma: true }) ? undefined : extras.find((extra) => EXTRAS[extra](text));
}

function failsUnder(text: string, options: ParseOptions): boolean {
  const errors: ParseError[] = [];
  parse(text.trimStart(), errors, options);
  return errors.length > 0;
}
