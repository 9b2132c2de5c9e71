/** Answers that stay current: each is asked for again when the worker announces a change, and never on a timer. */

import { useEffect, useState } from "preact/hooks";
import { type CallArguments, type CallName, call } from "./api";
import type { Notice, Replies } from "./protocol";

type Topic = "run" | "memories" | "log" | "settings" | "status" | "pause_ended" | "everything";

const listeners = new Set<(topic: Topic) => void>();

export function announce(notice: Notice): void {
  const topic = typeof notice === "string" ? notice : (Object.keys(notice)[0] as Topic);
  for (const listener of listeners) listener(topic);
}

export interface Live<Reply> {
  /** The last answer stays while a new one is on its way, so that the page does not flicker. */
  reply?: Reply;
  error?: string;
}

/** A `request` of null asks nothing. */
export function useLive<Name extends CallName>(
  name: Name,
  request: CallArguments<Name> | null,
  topics: Topic[],
): Live<Replies[Name]> {
  const [live, setLive] = useState<Live<Replies[Name]>>({});
  useEffect(() => {
    if (request === null) return setLive({});
    let current = true;
    let asking = false;
    let outdated = false;
    // One question at a time: a burst of notices costs two answers.
    const ask = async (): Promise<void> => {
      outdated = true;
      if (asking) return;
      asking = true;
      while (outdated && current) {
        outdated = false;
        const answer = await call(name, request).then(
          (reply) => ({ reply }),
          (error: unknown) => ({ error: String(error) }),
        );
        if (current) setLive(answer);
      }
      asking = false;
    };
    const listener = (topic: Topic): void => {
      if (topic === "everything" || topics.includes(topic)) void ask();
    };
    listeners.add(listener);
    void ask();
    return () => {
      current = false;
      listeners.delete(listener);
    };
  }, [name, JSON.stringify(request)]);
  return live;
}

/** `text`, once the user has stopped typing for a moment. */
export function useSettled(text: string): string {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 150);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}
