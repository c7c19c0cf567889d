/** The graph as an MCP App reaches it: through its host, and the server's `canvas` tool. */

import type { App } from "@modelcontextprotocol/ext-apps";
import type { Layout } from "../place";
import { type Backend, Conflict, type Done, type Picture } from "./backend";

/** The arguments of show_memory_graph, in either of the tool sets that have it. */
export interface Shown {
  title?: string | null;
  layout?: Layout;
  theme?: string;
  height?: number;
  query?: string | null;
  types?: string[] | null;
  entityTypes?: string[] | null;
  around?: string;
  neighborhoodOf?: string | null;
  backend?: string | null;
}

export function chatBackend(app: App, shown: Shown): Backend {
  const host = app.getHostCapabilities();
  const edits: string[] = [];
  const words = (text: string) => [{ type: "text" as const, text }];

  async function canvas<T>(more: object): Promise<T> {
    const result = await app.callServerTool({ name: "canvas", arguments: { shown, ...more } });
    if (!result.isError) return result.structuredContent as T;
    const told = result.content.find((block) => block.type === "text")?.text;
    throw new Error(told?.replace(/^\[[A-Z_]+\] /, "") ?? "The server refused.");
  }

  async function ask(text: string): Promise<void> {
    const { isError } = await app.sendMessage({ role: "user", content: words(text) });
    if (isError) throw new Error("The chat did not take the message.");
  }

  return {
    pause: 3000,
    isOwner: false,
    filters: () => ({
      query: shown.query ?? "",
      types: shown.types ?? shown.entityTypes ?? [],
      around: shown.around ?? shown.neighborhoodOf ?? "",
    }),
    narrow(query) {
      shown = { backend: shown.backend, query };
    },
    read: (known) => canvas<Picture>({ known }),
    async draw(edit) {
      const done = await canvas<Done & { conflict?: string }>({ edit });
      if (done.conflict) throw new Conflict(done.conflict);
      // Each update replaces the last, so it has all the edits.
      edits.push(`- ${JSON.stringify(done.summary)}`);
      const content = words(
        ["The user's edits in the memory graph, in order:", ...edits].join("\n"),
      );
      // The edit stands whether or not the host takes this.
      app.updateModelContext({ content }).catch(() => {});
      return done;
    },
    ask: host?.message && ask,
  };
}
