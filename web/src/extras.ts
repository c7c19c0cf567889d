/** What a live page adds to the viewer. The offline pages add nothing, and so carry none of it. */

import type { Edge, Link, Node } from "./data";
import type { Child } from "./dom";
import type { Layout } from "./place";

/** Something to do with the words in the search box, besides choosing a match. */
export interface Way {
  text: string;
  run(): void;
}

export interface Extras {
  layout?: Layout;
  /** It is inside another program's page, whose address and history are not ours to use. */
  isFramed?: boolean;
  /** In place of the browser's way; false if there is none. */
  fullScreen?: (() => void) | false;
  /** The graph is another program's, and has no quotes, statuses or confidence. */
  isBare?: boolean;
  /** Goes at the top of the side panel. */
  tabs?: Element;
  keys?: string;
  ways?(words: string): Way[];
  /** The address at which a quote's note can be read. */
  noteAt?(quote: Edge, source: Node): string;
  nodeTools?(node: Node): Child;
  linkTools?(link: Link): Child;
}
