// Times each of the plugin's hooks, inside OpenCode's own runtime. Arguments: the plugin, and a file of turns as JSON.
// Prints a line of JSON, [name, milliseconds], for each.

const { Memlamp } = await import(process.argv[2]);
const turns = await Bun.file(process.argv[3]).json();
const client = { tui: { showToast: async () => {} } };

async function time(name, call) {
  const start = performance.now();
  await call();
  console.log(JSON.stringify([name, performance.now() - start]));
  await Bun.sleep(1);
}

const hooks = await Memlamp({ client, directory: process.cwd() });
await hooks.config({});
for (const [number, { prompt, file, command, output }] of turns.entries()) {
  const sessionID = `opencode-${Math.floor(number / 10)}`;
  const event = (type, properties) => hooks.event({ event: { type, properties: { sessionID, ...properties } } });
  const message = { id: `message-${number}`, model: { providerID: "mock", modelID: "m" } };
  const read = { tool: "read", sessionID, callID: `read-${number}`, args: { filePath: file } };
  const bash = { tool: "bash", sessionID, callID: `bash-${number}`, args: { command } };
  await event("session.created", { info: { id: sessionID } });
  await time(number % 10 ? "Prompt" : "Session start and prompt", () =>
    hooks["chat.message"]({ sessionID }, { message, parts: [{ id: "part", type: "text", text: prompt }] }),
  );
  await time("A piece of the answer", () => event("message.part.updated", { part: { type: "text" } }));
  await time("Before a read", () => hooks["tool.execute.before"](read, read));
  await time("Before a command", () => hooks["tool.execute.before"](bash, bash));
  await time("After a tool", () => hooks["tool.execute.after"](bash, { output, metadata: { exit: 0 } }));
  await time("After a failure", () => hooks["tool.execute.after"](bash, { output, metadata: { exit: 1 } }));
  await time("End of the turn", () => event("session.idle"));
  await Bun.sleep(60);
}
await hooks.dispose();
