// mykg's plugin for OpenCode. It carries events to `mykg hook opencode`, which has the logic.
// `mykg setup opencode` writes this file, with the whole path of mykg in HOOK.
import { execFile } from "node:child_process";

const HOOK = ["mykg", "hook", "opencode"];
const PATIENCE_MS = 10_000;
// OpenCode 1's `run` exits once it is idle, and would leave a compaction half done.
const COMPACT_DELAY_MS = 1_500;
const TOOL_DESCRIPTION =
  "The user's long-term memory. add stores `content`; search finds `query`; profile gives " +
  "what is known of the user; list gives recent memories; forget takes an `id`; help explains.";
const TOOL_INPUT = {
  type: "object",
  required: ["mode"],
  properties: {
    mode: { type: "string", enum: ["add", "search", "profile", "list", "forget", "help"] },
    content: { type: "string", description: "One statement that makes sense on its own." },
    query: { type: "string" },
    type: {
      type: "string",
      enum: [
        "project-config",
        "architecture",
        "error-solution",
        "preference",
        "learned-pattern",
        "conversation",
      ],
    },
    scope: { type: "string", enum: ["project", "user"], description: "user is for every project." },
    id: { type: "string" },
    limit: { type: "number" },
  },
};

function callHook(request) {
  return new Promise((resolve, reject) => {
    const options = { timeout: PATIENCE_MS, killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(HOOK[0], HOOK.slice(1), options, (error, output) =>
      error ? reject(error) : resolve(output),
    );
    // If it exits without reading, the callback reports that.
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(request));
  }).then((output) => JSON.parse(output.trim() || "{}"));
}

/** What both of OpenCode's plugin APIs need: mykg, and the state of each conversation. */
function connect({ directory, parentOf, report }) {
  const sessions = new Map();
  const ask = (event, id, more) => callHook({ ...more, event, session_id: id, cwd: directory });
  const start = (id) => ask("start", id).catch((error) => report(error) ?? {});
  return {
    sessions,
    ask,

    /** An error in a hook would fail the user's prompt. */
    guarded(hook) {
      return (...given) => hook(...given).catch(report);
    },

    /** Undefined for a sub-agent's session, whose prompts are a model's words. */
    sessionOf(id) {
      if (!sessions.has(id)) {
        const opening = parentOf(id).then((parent) => {
          return parent ? undefined : { started: start(id), prompts: 0, mayCompact: true };
        });
        sessions.set(id, opening);
        opening.catch(() => sessions.delete(id));
      }
      return sessions.get(id);
    },

    /** `started` is set at once, so that the next request to the model waits for it. */
    restart(id, session, summary) {
      session.started = Promise.resolve(summary)
        .then((text) => ask("compacted", id, { summary: text ?? "" }))
        .catch(report)
        .then(() => start(id));
      return session.started;
    },

    async useTool(args, { sessionID }) {
      try {
        return (await ask("tool", sessionID, args)).output ?? "mykg gave no answer.";
      } catch (error) {
        return `mykg did not answer (${error.message}). The user can run \`mykg doctor\`.`;
      }
    },
  };
}

/** Not again until a reply fits: a compaction that did not help would follow every prompt. */
async function needsCompaction(session, tokens, window) {
  const used =
    tokens.total || tokens.input + tokens.output + tokens.cache.read + tokens.cache.write;
  const limit = (await session.started).compact_at * window;
  const isFull = limit > 0 && used >= limit;
  if (!isFull) session.mayCompact = true;
  return isFull && session.mayCompact;
}

/** `opencode run` puts its argument in quotes, and piped text after it. Else undefined. */
function argumentOfRun(prompt) {
  return prompt.match(/^"((?:[^"]|(?<=\\)")*)"(?:\n|$)/)?.[1].replaceAll('\\"', '"');
}

/** The user's own answers to the `question` tool. The options are the model's words. */
function typedAnswers(parts) {
  return parts
    .filter((part) => (part.name ?? part.tool) === "question" && part.state?.metadata?.answers)
    .flatMap(({ state }) => {
      const options = state.input.questions.flatMap((question) => question.options ?? []);
      const offered = options.map((option) => option.label);
      return state.metadata.answers.flat().filter((answer) => !offered.includes(answer));
    });
}

function turns({ role, text, parts, time }) {
  const answers = typedAnswers(parts).map((answer) => ({ role: "user", text: answer }));
  return [{ role, text }, ...answers]
    .filter((turn) => turn.text)
    .map((turn) => ({ ...turn, time: new Date(time.created).toISOString() }));
}

/** Keeps these parts of a user's message out of the transcript. */
function markNotTyped(parts) {
  for (const part of parts.filter(({ type }) => type === "text")) {
    part.metadata = { ...part.metadata, mykgCommand: true };
  }
}

/** What a person typed or a model said: no tool output, attachment, command or text of ours. */
function spoken(parts) {
  return parts
    .filter((part) => part.type === "text" && !part.synthetic && !part.ignored)
    .filter((part) => !part.metadata?.mykgCommand)
    .map((part) => part.text)
    .join("\n")
    .trim();
}

/**
 * OpenCode 2 labels a schedule's or a goal's prompt, but not a command's template. Only the trace
 * of the call shows that, and only before the hook's first `await`.
 */
function isFromClient({ metadata }) {
  const fiber = globalThis["~effect/Fiber/currentFiber"];
  for (let frame = fiber?.cache?.stackFrame; frame; frame = frame.parent) {
    if (["Command.execute", "Tool.execute"].includes(frame.name)) return false;
  }
  return !metadata?.schedule && !metadata?.source;
}

/**
 * The server is not told who calls it. But only the full screen sends a list of agents, and only
 * `opencode run`, which scripts use, adds quotes. The others may add files after the words.
 */
function readPrompt({ text, agents }) {
  if (agents) return { prompt: text, typed: true };
  const words = text.replace(/\n+<file name="[^\n]*">\n.*<\/file>\s*$/s, "");
  const argument = argumentOfRun(words);
  return { prompt: argument ?? words, typed: argument === undefined };
}

/** OpenCode 2. */
async function setup(opencode) {
  const report = (error) => console.warn(`mykg: ${error}`);
  const { sessions, ask, guarded, sessionOf, restart, useTool } = connect({
    directory: opencode.location.directory,
    parentOf: async (sessionID) => (await opencode.session.get({ sessionID })).parentID,
    report,
  });

  /** A plugin sees only the messages since the last compaction, so each such part is a source. */
  async function saveTranscript(sessionID) {
    const all = await opencode.session.context({ sessionID });
    const messages = all.flatMap((message) => {
      const { type, content, metadata, time } = message;
      if (type === "assistant") {
        return turns({ role: type, text: spoken(content), parts: content, time });
      }
      if (type !== "user" || !metadata?.mykgTyped) return [];
      return turns({ role: type, text: readPrompt(message).prompt, parts: [], time });
    });
    const part = all.findLast(
      ({ type, status }) => type === "compaction" && status === "completed",
    );
    await ask("end", sessionID, { messages, part: part?.id });
    return all;
  }

  function onHook(name, handle) {
    const hook = async (event) => {
      if (name === "prompt" && !isFromClient(event)) return;
      const session = await sessionOf(event.sessionID);
      if (session) await handle(event, session);
    };
    return opencode.session.hook(name, guarded(hook));
  }

  await onHook("prompt", async (event, session) => {
    const { sessionID } = event;
    const { prompt, typed } = readPrompt(event.prompt);
    event.metadata = { ...event.metadata, mykgTyped: typed };
    const opening = await session.started;
    const reply = await ask("prompt", sessionID, { prompt, typed });
    session.prompts += 1;
    const notices = [session.prompts === 1 && opening.message, reply.message];
    // The model reads the text, and the user sees the description.
    const description = notices.filter(Boolean).join("\n") || undefined;
    const text = reply.context || description;
    if (text) await opencode.session.synthetic({ sessionID, text, description, resume: false });
  });

  await onHook("context", async ({ system }, session) => {
    const { context: text } = await session.started;
    if (text) system.push({ type: "text", text });
  });

  await onHook("compaction", async ({ sessionID, system }) => {
    await saveTranscript(sessionID);
    const { context: text } = await ask("compacting", sessionID);
    if (text) system.push({ type: "text", text });
  });

  await onHook("experimental.idle", async ({ sessionID }, session) => {
    const last = (await saveTranscript(sessionID)).findLast(({ type }) => type === "assistant");
    if (!last?.tokens) return;
    const { data: models } = await opencode.model.list();
    const model = models.find(
      (m) => m.id === last.model.id && m.providerID === last.model.providerID,
    );
    if (await needsCompaction(session, last.tokens, model?.limit.context)) {
      session.mayCompact = false;
      await opencode.session.compact({ sessionID });
    }
  });

  await opencode.tool.transform((tools) => {
    tools.add({
      name: "mykg",
      description: TOOL_DESCRIPTION,
      input: TOOL_INPUT,
      options: { codemode: false },
      execute: async (args, call) => ({ content: await useTool(args, call) }),
    });
  });

  const handlers = {
    "session.compaction.ended": ({ sessionID, text }, session) => restart(sessionID, session, text),
    "session.execution.failed": ({ sessionID }) => saveTranscript(sessionID),
    "session.execution.interrupted": ({ sessionID }) => saveTranscript(sessionID),
    "session.deleted": ({ sessionID }) => sessions.delete(sessionID),
  };
  const unfinished = new Set();
  const stopping = new AbortController();
  const onEvent = guarded(async ({ type, data }) => {
    // The events of every project come here, so only a session that a hook has seen is ours.
    const session = handlers[type] && (await sessions.get(data.sessionID));
    if (session) await handlers[type](data, session);
  });
  guarded(async () => {
    for await (const event of opencode.event.subscribe({ signal: stopping.signal })) {
      const work = onEvent(event).finally(() => unfinished.delete(work));
      unfinished.add(work);
    }
  })();
  return async () => {
    stopping.abort();
    await Promise.all(unfinished);
  };
}

async function zodTool(execute) {
  // OpenCode 1 installs this package itself. Where it could not, the rest of the plugin still works.
  const { tool } = await import("@opencode-ai/plugin");
  const args = {};
  for (const [name, field] of Object.entries(TOOL_INPUT.properties)) {
    const schema = field.enum ? tool.schema.enum(field.enum) : tool.schema[field.type]();
    args[name] = TOOL_INPUT.required.includes(name) ? schema : schema.optional();
    if (field.description) args[name] = args[name].describe(field.description);
  }
  return tool({ description: TOOL_DESCRIPTION, args, execute });
}

/** OpenCode 1. */
async function server({ client, directory }) {
  function report(error) {
    const body = { service: "mykg", level: "warn", message: String(error) };
    client.app.log({ body }).catch(() => {});
  }

  function toast(message) {
    if (message) client.tui.showToast({ body: { message, variant: "info" } }).catch(report);
  }

  const { sessions, ask, guarded, sessionOf, restart, useTool } = connect({
    directory,
    parentOf: async (id) => (await client.session.get({ path: { id } })).data.parentID,
    report,
  });
  const windows = new Map();
  const unfinished = new Set();
  const messagesOf = async (id) => (await client.session.messages({ path: { id } })).data ?? [];
  const typed = !process.argv.includes("run");
  const isSummary = (info) => info.role === "assistant" && Boolean(info.summary);

  async function onIdle(id, session) {
    const prompts = session.prompts;
    const all = await messagesOf(id);
    const messages = all
      .filter(({ info }) => !isSummary(info))
      .flatMap(({ info: { role, time }, parts }) => {
        return turns({ role, text: spoken(parts), parts, time });
      });
    await ask("end", id, { messages }).catch(report);
    const last = all.at(-1)?.info;
    if (last?.role !== "assistant" || isSummary(last) || last.error) return;
    const { providerID, modelID } = last;
    if (await needsCompaction(session, last.tokens, windows.get(`${providerID}/${modelID}`))) {
      const compact = async () => {
        if (session.prompts !== prompts) return;
        session.mayCompact = false;
        await client.session.summarize({ path: { id }, body: { providerID, modelID } });
      };
      clearTimeout(session.timer);
      session.timer = setTimeout(guarded(compact), COMPACT_DELAY_MS);
    }
  }

  function onCompacted(id, session) {
    const summaryIn = (all) => spoken(all.findLast(({ info }) => isSummary(info))?.parts ?? []);
    return restart(id, session, messagesOf(id).then(summaryIn));
  }

  const onEvent = guarded(async ({ type, properties }) => {
    if (type === "session.deleted") sessions.delete(properties.info.id);
    const handle = { "session.idle": onIdle, "session.compacted": onCompacted }[type];
    const session = handle && (await sessionOf(properties.sessionID));
    if (session) await handle(properties.sessionID, session);
  });

  const tool = await zodTool(useTool).catch(report);
  return {
    tool: tool ? { mykg: tool } : {},

    // A command's template arrives as the user's message.
    "command.execute.before": guarded(async (_, { parts }) => markNotTyped(parts)),

    "chat.message": guarded(async ({ sessionID }, { message, parts }) => {
      const session = await sessionOf(sessionID);
      if (!session) return;
      session.prompts += 1;
      const opening = await session.started;
      if (session.prompts === 1) toast(opening.message);
      const words = spoken(parts);
      if (!words) return;
      if (!typed) markNotTyped(parts);
      const prompt = typed ? words : (argumentOfRun(words) ?? words);
      const { context: text, message: notice } = await ask("prompt", sessionID, { prompt, typed });
      toast(notice);
      if (!text) return;
      // Parts are ordered by id, so this one follows the user's.
      const id = `${parts.at(-1).id}mykg`;
      parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
    }),

    "experimental.chat.system.transform": guarded(async ({ sessionID, model }, { system }) => {
      windows.set(`${model.providerID}/${model.id}`, model.limit.context);
      const session = sessionID && (await sessionOf(sessionID));
      const context = session && (await session.started).context;
      if (context) system.push(context);
    }),

    "experimental.session.compacting": guarded(async ({ sessionID }, output) => {
      const context = (await sessionOf(sessionID)) && (await ask("compacting", sessionID)).context;
      if (context) output.context.push(context);
    }),

    async event({ event }) {
      const work = onEvent(event);
      unfinished.add(work);
      await work;
      unfinished.delete(work);
    },

    dispose: guarded(async () => {
      await Promise.all(unfinished);
      for (const session of sessions.values()) clearTimeout((await session)?.timer);
    }),
  };
}

export default { id: "mykg", setup, server };
