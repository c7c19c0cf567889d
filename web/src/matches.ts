/** The nodes that have some words, in their names or in their quotes. */

import { type Graph, isRetired, type Node } from "./data";
import { UNSPACED } from "./dom";

const folded = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const MARKS_AT_ENDS = /^["“‘'(¿]+|["”’'),.:;?!]+$/g;

const texts = new WeakMap<Graph, { node: Node; name: string; all: string }[]>();

function textsOf(graph: Graph) {
  const found =
    texts.get(graph) ??
    graph.data.nodes.map((node) => {
      const quotes = graph.quotes(node).map((quote) => quote.excerpt);
      const all = [node.label, node.id, node.body, node.aliases, ...quotes].join(" ");
      return { node, name: folded(node.label), all: folded(all) };
    });
  texts.set(graph, found);
  return found;
}

/** Finds a word only where one begins, so that "RDS" does not find "records". */
function startOf(word: string): RegExp {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  const isSpaced = /^[\p{L}\p{N}]/u.test(word) && word.search(UNSPACED) !== 0;
  return new RegExp(isSpaced ? `(?<![a-z\\d])${literal}` : literal, "u");
}

/** The one so named, those with all the words in the name, the others; and last the retired. */
export function matches(graph: Graph, query: string): Node[] {
  const words = (folded(query).match(/\S+/g) ?? []).map(
    (word) => word.replace(MARKS_AT_ENDS, "") || word,
  );
  if (!words.length) return [];
  const starts = words.map(startOf);
  const has = (text: string) => starts.every((start) => start.test(text));
  const anywhere = textsOf(graph).filter(({ all }) => words.every((word) => all.includes(word)));
  const atStarts = anywhere.filter(({ all }) => has(all));
  const tiers: Node[][] = [[], [], [], []];
  for (const { node, name } of atStarts.length ? atStarts : anywhere) {
    tiers[isRetired(node) ? 3 : name === words.join(" ") ? 0 : has(name) ? 1 : 2]?.push(node);
  }
  return tiers.flat();
}
