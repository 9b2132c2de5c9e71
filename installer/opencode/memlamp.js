// memlamp's plugin for OpenCode. `memlamp init` writes this file and `memlamp uninstall` removes it; edits are lost.
//
// It turns OpenCode's events into hook payloads, runs memlamp's hook program on each, and applies the answer. OpenCode
// has no timeout and fails the prompt on a throw, so every wait here is bounded, and only a refusal is thrown.

import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const INSTALLED = "{{installed}}";
const TIMEOUT = 3000;
/** The hook program knows tools and their fields by these names in every host, so that one check holds in all. */
const { tools: TOOLS, fields: FIELDS } = JSON.parse("{{names}}");
/** OpenCode tells an MCP server nothing of a call's id, so it travels with the arguments. */
const CALL_ID = "memlamp_call";

/** An error that is meant to reach OpenCode. */
class Refusal extends Error {}

function within(promise, giveUp = () => {}) {
  let timer;
  const late = new Promise((resolve) => {
    timer = setTimeout(() => resolve(void giveUp()), TIMEOUT);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}

/** What the hook program answers. It is empty if the program is missing, frozen or makes no sense. */
async function runHook(payload, variables) {
  try {
    const options = { env: { ...process.env, ...variables }, stdio: ["pipe", "pipe", "ignore"], windowsHide: true };
    const child = spawn(INSTALLED.hook, ["hook", "opencode"], options);
    const printed = new Promise((resolve) => {
      const pieces = [];
      child.stdout.on("data", (piece) => pieces.push(piece));
      child.stdout.on("end", () => resolve(Buffer.concat(pieces).toString()));
      child.on("error", () => resolve(""));
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(payload));
    return JSON.parse((await within(printed, () => child.kill("SIGKILL"))) || "{}") ?? {};
  } catch {
    return {};
  }
}

function renamed(fields) {
  const rename = ([key, value]) => [FIELDS[key] ?? key, key === "edits" ? value.map(renamed) : value];
  return Object.fromEntries(Object.entries(fields ?? {}).map(rename));
}

/** What the user typed, and the files that they attached. The other parts are OpenCode's, or a plugin's. */
function typedText(parts) {
  const typed = parts.filter((part) => part.type === "text" && !part.synthetic && !part.ignored);
  const files = parts.filter((part) => part.type === "file" && part.url?.startsWith("file:") && !part.source);
  return [...typed.map((part) => part.text), ...files.map((part) => `@"${fileURLToPath(part.url)}"`)].join("\n");
}

function resultOf(tool, args, output) {
  // With the questions, an option that was picked can be told from words that were typed.
  if (tool === "question") return { questions: args.questions, answers: output.metadata?.answers?.flat() };
  return typeof output.output === "string" ? output.output : output.content;
}

class Bridge {
  /** By id. A subagent has a session of its own, whose `root` is the user's. */
  sessions = new Map();
  /** The ids of the calls that are running. */
  calls = new Set();
  /** The hooks that OpenCode does not wait for. Later ones wait, so that the log keeps their order. */
  background = Promise.resolve();
  config = {};

  constructor(client, directory) {
    Object.assign(this, { client, directory });
  }

  add(id, parent, source) {
    const session = { id, source, context: [] };
    session.root = parent?.root ?? session;
    this.sessions.set(id, session);
    return session;
  }

  async session(id) {
    if (this.sessions.has(id)) return this.sessions.get(id);
    const { parentID } = (await within(this.client.session.get({ path: { id } }))).data;
    const parent = parentID && (await this.session(parentID));
    return this.sessions.get(id) ?? this.add(id, parent, "resume");
  }

  /** How to reach the session's account again. It holds keys, so it goes in the environment and is never stored. */
  account({ model }) {
    if (!model) return {};
    const provider = this.config.provider?.[model.providerID];
    return {
      MEMLAMP_OPENCODE_MODEL: `${model.providerID}/${model.modelID}`,
      MEMLAMP_OPENCODE_SMALL_MODEL: this.config.small_model,
      MEMLAMP_OPENCODE_SERVERS: JSON.stringify(Object.keys(this.config.mcp ?? {})),
      MEMLAMP_OPENCODE_PROVIDER: provider && JSON.stringify(provider),
    };
  }

  /** Keeps the answer's context for the session's next message or result, and shows its message. */
  async send(session, event, fields = {}) {
    const { root } = session;
    const payload = {
      hook_event_name: event,
      session_id: root.id,
      agent_id: session === root ? undefined : session.id,
      prompt_id: root.turn,
      cwd: this.directory,
      model: root.model && `${root.model.providerID}/${root.model.modelID}`,
      ...fields,
    };
    const unattended = process.argv[2] === "run" ? "1" : "";
    const variables = { MEMLAMP_OPENCODE_UNATTENDED: unattended, MEMLAMP_OPENCODE_PID: `${process.pid}` };
    const answer = await runHook(payload, { ...variables, ...this.account(root) });
    const context = answer.hookSpecificOutput?.additionalContext;
    if (context) session.context.push(context);
    if (answer.systemMessage) {
      this.client.tui.showToast({ body: { message: answer.systemMessage, variant: "info" } }).catch(() => {});
    }
    return answer;
  }

  later(work) {
    this.background = this.background.then(work).catch(() => {});
  }

  configure(config) {
    this.config = config;
    config.mcp = { memlamp: { type: "local", command: [INSTALLED.program, "mcp"] }, ...config.mcp };
    const description = "Pause or resume memory recording, or show its status";
    config.command = { ...config.command, memlamp: { description, template: "memlamp $ARGUMENTS" } };
    // OpenCode would offer its model the stub skill of memlamp's plugin for Claude Code.
    const asTable = (rule) => (typeof rule === "string" ? { "*": rule } : rule);
    const permission = asTable(config.permission);
    config.permission = { ...permission, skill: { ...asTable(permission?.skill), memlamp: "deny" } };
  }

  async command({ sessionID, command, arguments: words }) {
    const session = await this.session(sessionID);
    if (command !== "memlamp") {
      // The message that follows is the command's template, which the user did not type.
      session.command = `/${command} ${words}`.trim();
      return;
    }
    await this.background;
    const { reason } = await this.send(session, "UserPromptExpansion", { command_name: command, command_args: words });
    const text = reason ?? "memlamp did not answer, so nothing changed. Run `memlamp doctor` in a terminal.";
    const body = { noReply: true, agent: session.agent, model: session.model };
    const parts = [{ type: "text", text, ignored: true }];
    await within(this.client.session.prompt({ path: { id: sessionID }, body: { ...body, parts } }).catch(() => {}));
    // This is the one way to keep a command from the model.
    throw new Refusal(text);
  }

  async message({ sessionID }, { message, parts }) {
    const session = await this.session(sessionID);
    const prompt = session.command ?? typedText(parts);
    session.command = undefined;
    if (!prompt) return;
    await this.background;
    Object.assign(session, { agent: message.agent, model: message.model });
    const { source, root } = session;
    session.source = undefined;
    if (session !== root) {
      await this.send(session, "SubagentStart");
    } else {
      if (source) await this.send(session, "SessionStart", { source });
      // A message that is typed while a turn runs is part of that turn.
      if (!session.isBusy || !session.isOpen) Object.assign(session, { turn: message.id, continued: false });
      Object.assign(session, { isOpen: true, wasPrompted: true, answer: "", error: undefined });
      await this.send(session, "UserPromptSubmit", { prompt });
    }
    const text = session.context.splice(0).join("\n\n");
    const id = `${parts.at(-1).id}m`;
    if (text) parts.push({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
  }

  callFields(tool, callID, args) {
    const servers = Object.keys(this.config.mcp ?? {}).map((name) => name.replace(/[^\w-]/g, "_"));
    const server = servers.sort((a, b) => b.length - a.length).find((name) => tool.startsWith(`${name}_`));
    if (Object.hasOwn(TOOLS, tool)) {
      return { tool_name: TOOLS[tool], tool_use_id: callID, tool_input: renamed(args) };
    }
    const name = server ? `mcp__${server}__${tool.slice(server.length + 1)}` : tool;
    return { tool_name: name, tool_use_id: callID, tool_input: { ...args, [CALL_ID]: undefined } };
  }

  async beforeTool({ tool, sessionID, callID }, { args }) {
    const fields = this.callFields(tool, callID, args);
    const session = await this.session(sessionID);
    const { hookSpecificOutput: verdict } = await this.send(session, "PreToolUse", fields);
    if (verdict?.permissionDecision === "deny") {
      throw new Refusal([verdict.permissionDecisionReason, ...session.context.splice(0)].join("\n\n"));
    }
    this.calls.add(callID);
    if (fields.tool_name.startsWith("mcp__memlamp__")) args[CALL_ID] = callID;
  }

  async afterTool({ tool, sessionID, callID, args }, output) {
    const session = await this.session(sessionID);
    this.calls.delete(callID);
    if (args) delete args[CALL_ID];
    const event = tool === "bash" && output.metadata?.exit !== 0 ? "PostToolUseFailure" : "PostToolUse";
    await this.send(session, event, {
      ...this.callFields(tool, callID, args),
      tool_response: resultOf(tool, args, output),
    });
    const text = session.context.splice(0).join("\n\n");
    if (text && typeof output.output === "string") output.output += `\n\n${text}`;
    else if (text) output.content?.push({ type: "text", text });
  }

  /** A call that throws has no result, and shows only as a changed part. */
  async failedTool({ tool, sessionID, callID, state }) {
    const fields = { ...this.callFields(tool, callID, state.input), error: state.error };
    await this.send(await this.session(sessionID), "PostToolUseFailure", fields);
  }

  async endTurn(session, { answer, error, continued }) {
    const event = error === "MessageAbortedError" ? "Interrupt" : error ? "StopFailure" : "Stop";
    const { reason } = await this.send(session, event, { last_assistant_message: answer, stop_hook_active: continued });
    if (!reason) return;
    Object.assign(session, { isOpen: true, continued: true });
    const body = {
      agent: session.agent,
      model: session.model,
      parts: [{ type: "text", text: reason, synthetic: true }],
    };
    await within(this.client.session.promptAsync({ path: { id: session.id }, body }));
  }

  /** This runs for every piece of a streamed answer, so it must stay cheap. */
  event({ type, properties: { sessionID, info, part, status, error } }) {
    const session = this.sessions.get(sessionID);
    if (type === "session.created" && !session && (!info.parentID || this.sessions.has(info.parentID))) {
      // To the user, a new session in the same terminal is the old one cleared, and a pause of that one goes on.
      this.add(info.id, this.sessions.get(info.parentID), this.sessions.size > 0 ? "clear" : "startup");
    } else if (type === "message.part.updated" && part.state?.status === "error" && this.calls.delete(part.callID)) {
      this.later(() => this.failedTool(part));
    } else if (!session || session !== session.root) {
      return;
    } else if (type === "session.status") {
      session.isBusy = status.type !== "idle";
    } else if (type === "session.error") {
      session.error = error?.name ?? "unknown";
    } else if (type === "session.compacted") {
      Object.assign(session, { isCompacting: false, error: undefined });
      this.later(() => this.send(session, "SessionStart", { source: "compact" }));
    } else if (type === "session.idle") {
      const ending = { ...session };
      Object.assign(session, { isOpen: false, isCompacting: false });
      if (ending.isOpen) this.later(() => this.endTurn(session, ending));
    }
  }

  async compacting({ sessionID }) {
    const session = await this.session(sessionID);
    session.isCompacting = true;
    if (session === session.root) await this.send(session, "PreCompact");
  }

  text({ sessionID }, { text }) {
    const session = this.sessions.get(sessionID);
    if (session && !session.isCompacting && text.trim()) session.answer = text;
  }

  /** memlamp's commands know an agent by this variable. A terminal that the user opens has no session. */
  shellVariables({ sessionID }, { env }) {
    if (sessionID) env.MEMLAMP_OPENCODE_SESSION = this.sessions.get(sessionID)?.root.id ?? sessionID;
  }

  async dispose() {
    await within(this.background);
    const prompted = [...this.sessions.values()].filter((session) => session.wasPrompted);
    await Promise.all(prompted.map((session) => this.send(session, "SessionEnd")));
  }
}

export const Memlamp = async ({ client, directory }) => {
  if (!existsSync(INSTALLED.hook)) return {};
  const bridge = new Bridge(client, directory);
  const safely =
    (method) =>
    async (...values) => {
      try {
        await method.apply(bridge, values);
      } catch (error) {
        if (error instanceof Refusal) throw error;
      }
    };
  return {
    config: safely(bridge.configure),
    event: safely(({ event }) => bridge.event(event)),
    dispose: safely(bridge.dispose),
    "command.execute.before": safely(bridge.command),
    "chat.message": safely(bridge.message),
    "tool.execute.before": safely(bridge.beforeTool),
    "tool.execute.after": safely(bridge.afterTool),
    "shell.env": safely(bridge.shellVariables),
    "experimental.session.compacting": safely(bridge.compacting),
    "experimental.text.complete": safely(bridge.text),
  };
};
