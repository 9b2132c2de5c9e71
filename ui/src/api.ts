/** The commands of the window's process. A rejection is a sentence to show. */

import { Channel, invoke } from "@tauri-apps/api/core";
import type { Desktop, Message, Replies, Request } from "./protocol";
import { forWindow } from "./wording";

export type CallName = keyof Replies;
export type CallArguments<Name extends CallName> = Name extends unknown
  ? Extract<Request, Record<Name, unknown>>[Name]
  : never;

export function call<Name extends CallName>(name: Name, request: CallArguments<Name>): Promise<Replies[Name]> {
  return invoke<Replies[Name]>("call", { request: { [name]: request } }).catch((error: unknown) => {
    throw typeof error === "string" ? forWindow(error) : error;
  });
}

export function watch(receive: (message: Message) => void): Promise<void> {
  return invoke("watch", { channel: new Channel<Message>(receive) });
}

export function inspectDesktop(): Promise<Desktop> {
  return invoke("desktop");
}

export function setAutostart(on: boolean): Promise<void> {
  return invoke("set_autostart", { on });
}

/** While this is on, the next try to close the window is held, and the page is told. */
export function holdClose(on: boolean): Promise<void> {
  return invoke("hold_close", { on });
}

/** `text` as it would be kept under these patterns, which are given as they are typed. */
export function tryPatterns(patterns: string, text: string): Promise<string> {
  return invoke("try_patterns", { patterns, text });
}
