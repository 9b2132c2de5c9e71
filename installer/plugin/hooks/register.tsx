// The band above the prompt, the pane, the /memlamp command, and memlamp's model calls on this session's account.
// `memlamp band` decides all that they say and do. Mods can be switched off, so each of these has a fallback.

import type { Elements, EngineInterface, ModelCompleteRequest, Register, RenderElement, TextProps } from "claude-code";

const PROGRAM = "{{program}}";
const PANE = "memlamp";

interface Row {
  spans: (Pick<TextProps, "color" | "bold" | "dimColor"> & { text: string })[];
  buttons: { label: string; args: string[] }[];
}

interface Frame {
  band: Row[];
  pane: Row[];
}

/** With a request, a call to make. Without one, the call to abandon, or with no id either, all of them. */
interface Order {
  id: string | null;
  request?: Omit<ModelCompleteRequest, "model"> & { model?: string };
  /** The session that a fork must be of. */
  session?: string | null;
}

type Parts = Pick<Elements["terminal"], "Box" | "Text" | "Button">;

const BLANK: Frame = { band: [], pane: [] };

let isAttended = true;
let frame = BLANK;
/** The band that the user hid. It comes back when it has something else to say. */
let hidden = "";
let stream: AsyncGenerator<unknown> | undefined;

async function follow($: EngineInterface, session: string): Promise<void> {
  const cwd = await $.session.root();
  void stream?.return(undefined);
  const own = $.process.spawn({ argv: [PROGRAM, "band", "watch", session], cwd });
  stream = own;
  let unfinished = "";
  try {
    for await (const piece of own) {
      if (stream !== own) return;
      if (piece.stream !== "stdout") continue;
      const lines = (unfinished + piece.text).split("\n");
      unfinished = lines.pop() ?? "";
      const newest = lines.findLast((line) => line !== "");
      if (newest) show($, JSON.parse(newest));
    }
  } catch (error) {
    $.ui.log(`memlamp's band stopped: ${error}`, { to: "debug" });
  }
  // No band is better than one that is out of date.
  if (stream === own) show($, BLANK);
}

/** The model calls that are under way, by id. */
const calls = new Map<string | null, AbortController>();

async function serve($: EngineInterface, isInteractive: boolean): Promise<void> {
  const argv = [PROGRAM, "band", "serve", ...(isInteractive ? [] : ["--brief"])];
  try {
    const { token } = await $.process.open({ argv, cwd: await $.session.root() });
    const reply = (result: object) => $.process.send({ token, text: `${JSON.stringify(result)}\n` });
    let unfinished = "";
    try {
      for (let piece = await $.process.read({ token }); !("exit" in piece); piece = await $.process.read({ token })) {
        if (piece.stream !== "stdout" || !("text" in piece)) continue;
        const lines = (unfinished + piece.text).split("\n");
        unfinished = lines.pop() ?? "";
        for (const order of lines.map((line): Order => JSON.parse(line))) {
          if (order.request) complete($, order).then(reply).catch(ignore);
          else cancel(order.id);
        }
      }
    } finally {
      cancel(null);
      await $.process.close({ token }).catch(ignore);
    }
  } catch (error) {
    $.ui.log(`memlamp no longer asks through this session: ${error}`, { to: "debug" });
  }
}

/** For a program that has gone. The worker then finds another way. */
function ignore(): void {}

function cancel(wanted: string | null): void {
  for (const [id, call] of calls) if (wanted === null || id === wanted) call.abort();
}

async function complete($: EngineInterface, { id, request, session }: Order): Promise<object> {
  const call = new AbortController();
  calls.set(id, call);
  try {
    if (session && session !== (await $.session.id())) return { id };
    const named = request?.from ? request : { model: await $.session.model(), ...request };
    const result = await $.model.complete(named as ModelCompleteRequest, { signal: call.signal });
    // Half of a surrogate pair has no place in JSON that others read.
    const text = result.isAnswered ? result.text.toWellFormed() : "";
    return { id, model: request?.model, result: { ...result, text, content: undefined } };
  } catch (error) {
    return { id, model: request?.model, rejection: String(error) };
  } finally {
    calls.delete(id);
  }
}

function show($: EngineInterface, next: Frame): void {
  frame = next;
  if (JSON.stringify(frame.band) !== hidden) hidden = "";
  $.ui.invalidate("ui.render");
}

async function memlamp($: EngineInterface, args: string[]): Promise<{ ok: boolean; text: string }> {
  const { exitCode, stdout, stderr } = await $.process.run([PROGRAM, ...args], { cwd: await $.session.root() });
  return { ok: exitCode === 0, text: (exitCode === 0 ? stdout : stderr).trim() };
}

async function press($: EngineInterface, args: string[]): Promise<void> {
  const { ok, text } = await memlamp($, ["band", "press", ...args]);
  if (!ok) $.ui.toast(text);
}

async function openPane($: EngineInterface): Promise<void> {
  await $.ui.open({ id: PANE, title: "Memory", focus: true, closeOnEscape: true });
}

function hide($: EngineInterface): void {
  hidden = JSON.stringify(frame.band);
  $.ui.invalidate("ui.render");
}

function draw($: EngineInterface, { Box, Text, Button }: Parts, row: Row, more?: RenderElement): RenderElement {
  return (
    <Box columnGap={1}>
      <Text wrap="truncate-end">
        {row.spans.map(({ text, ...style }) => (
          <Text {...style}>{text}</Text>
        ))}
      </Text>
      <Box flexShrink={0} columnGap={1}>
        {row.buttons.map(({ label, args }) => (
          <Button key={args.join(" ")} label={label} onPress={() => press($, args)} />
        ))}
        {more}
      </Box>
    </Box>
  );
}

async function answer($: EngineInterface, args: string): Promise<{ text?: string; isTextDisplayOnly: true }> {
  if (args.trim() === "" && frame.pane.length > 0) {
    await openPane($);
    return { isTextDisplayOnly: true };
  }
  const flags = isAttended ? [] : ["--unattended"];
  const { text } = await memlamp($, ["band", "command", ...flags, await $.session.id(), "--", args]);
  return { text, isTextDisplayOnly: true };
}

export const register: Register = (on) => {
  on("session.start", async ($, e, next) => {
    isAttended = e.isInteractive;
    void serve($, e.isInteractive);
    if (e.isInteractive) void follow($, await $.session.id());
    // With no terminal the client may refuse the name, and then the skill answers to it.
    await $.command
      .register({
        name: "memlamp",
        description: "Show this session's memory, or pause or resume recording",
        argumentHint: "[pause [--duration 1h] [--project] [--session] | resume | status | list | undo | approve RUN]",
        immediate: true,
      })
      .catch((error) => $.ui.log(`memlamp's command was not registered: ${error}`, { to: "debug" }));
    return next(e);
  });

  // After /clear or /resume the same process goes on under another id.
  on("classic.SessionStart", ($, e, next) => {
    if (stream && e.source !== "startup" && e.source !== "compact") void follow($, e.session_id);
    return next(e);
  });

  on("ui.render", { component: "AbovePrompt" }, ($, e, next) => {
    const [first, ...rest] = frame.band;
    if (!first || hidden || e.props.hasSurvey) return next(e);
    const parts = $.ui.resolve(e);
    const { Box, Button } = parts;
    const controls = (
      <Box columnGap={1}>
        <Button label="Open" onPress={() => openPane($)} />
        <Button label="Hide" dimColor onPress={() => hide($)} />
      </Box>
    );
    return (
      <Box flexDirection="column">
        {draw($, parts, first, controls)}
        {rest.map((row) => draw($, parts, row))}
      </Box>
    );
  });

  on("ui.render", { component: "Pane", requestId: PANE }, ($, e) => {
    const parts = $.ui.resolve(e);
    const { Box } = parts;
    return <Box flexDirection="column">{frame.pane.map((row) => draw($, parts, row))}</Box>;
  });

  on("command.run", { command: "memlamp" }, ($, e) => answer($, e.args));
  on("command.run", { command: "memlamp:memlamp" }, ($, e) => answer($, e.args));
  // The skill of the same name is there for when mods are off.
  on("command.describe", { command: "memlamp:memlamp" }, async (_, e, next) => ({
    ...(await next(e)),
    isHidden: true,
  }));

  on("prompt.section", { name: "memory" }, async ($, e, next) => {
    const own = await next(e);
    if (own.text === null) return own;
    const { ok, text } = await memlamp($, ["band", "instruction"]);
    return ok && text ? { text } : own;
  });
};
