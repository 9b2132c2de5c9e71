/** The commands of the window's process. A rejection is a sentence to show. */

import { Channel, invoke } from "@tauri-apps/api/core";
import type { Desktop, Message, Replies, Request } from "./protocol";

export type CallName = keyof Replies;
export type CallArguments<Name extends CallName> = Name extends unknown
  ? Extract<Request, Record<Name, unknown>>[Name]
  : never;

export function call<Name extends CallName>(name: Name, request: CallArguments<Name>): Promise<Replies[Name]> {
  return invoke("call", { request: { [name]: request } });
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

/** `text` as it would be kept under these patterns, which are given as they are typed. */
export function tryPatterns(patterns: string, text: string): Promise<string> {
  return invoke("try_patterns", { patterns, text });
}
