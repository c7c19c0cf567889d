/** A chat for the tests: the real AppBridge, and the App in a sandboxed frame. */

import {
  AppBridge,
  type McpUiHostContext,
  PostMessageTransport,
} from "@modelcontextprotocol/ext-apps/app-bridge";

/** The test passes this on to a real server. */
declare function callTool(params: object): Promise<{ content: [] }>;

async function host(html: string, shown: Record<string, unknown>, hostContext: McpUiHostContext) {
  const frame = document.body.appendChild(document.createElement("iframe"));
  frame.sandbox.add("allow-scripts");
  frame.style.cssText = "width: 100%; border: 0";
  const seen = { calls: 0, contexts: [] as unknown[], messages: [] as unknown[] };
  const can = { serverTools: {}, message: { text: {} }, updateModelContext: { text: {} } };
  const bridge = new AppBridge(null, { name: "test", version: "1" }, can, { hostContext });
  const keep = (list: unknown[]) => async (params: unknown) => {
    list.push(params);
    return {};
  };
  bridge.oncalltool = (params) => {
    seen.calls++;
    return callTool(params);
  };
  bridge.onupdatemodelcontext = keep(seen.contexts);
  bridge.onmessage = keep(seen.messages);
  bridge.onsizechange = ({ height }) => {
    frame.style.height = `${height}px`;
  };
  bridge.onrequestdisplaymode = async ({ mode }) => {
    if (mode === "fullscreen") frame.style.height = "100vh";
    return { mode };
  };
  bridge.oninitialized = () => bridge.sendToolInput({ arguments: shown });
  const view = frame.contentWindow as Window;
  await bridge.connect(new PostMessageTransport(view, view));
  frame.srcdoc = html;
  Object.assign(window, { bridge, seen });
}

Object.assign(window, { host });
