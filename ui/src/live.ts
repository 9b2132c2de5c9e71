/** Answers that stay current: each is asked for again when the worker announces a change, and never on a timer. */

import { useEffect, useRef, useState } from "preact/hooks";
import { type CallArguments, type CallName, call } from "./api";
import type { Notice, Replies } from "./protocol";

type Topic = "run" | "inbox" | "memories" | "checks" | "log" | "settings" | "status" | "pause_ended" | "everything";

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

/** Calls `changed` now, after each notice on one of `topics`, and whenever `key` differs. */
export function useNotices(topics: Topic[], changed: () => void, key = ""): void {
  useEffect(() => {
    const listener = (topic: Topic): void => {
      if (topic === "everything" || topics.includes(topic)) changed();
    };
    listeners.add(listener);
    changed();
    return () => void listeners.delete(listener);
  }, [key]);
}

/** A `request` of null asks nothing. */
export function useLive<Name extends CallName>(
  name: Name,
  request: CallArguments<Name> | null,
  topics: Topic[],
): Live<Replies[Name]> {
  const [live, setLive] = useState<Live<Replies[Name]>>({});
  const key = JSON.stringify(request);
  const question = useRef({ request, key, asking: false, outdated: false }).current;
  Object.assign(question, { request, key });

  // One question at a time, so that a burst of notices or a key held down costs the worker two answers.
  const ask = async (): Promise<void> => {
    question.outdated = true;
    if (question.asking) return;
    question.asking = true;
    while (question.outdated) {
      question.outdated = false;
      const asked = question.key;
      const answer = question.request === null ? {} : await answerTo(name, question.request);
      if (asked === question.key) setLive(answer);
      else question.outdated = true;
    }
    question.asking = false;
  };
  useNotices(topics, ask, key);
  return live;
}

async function answerTo<Name extends CallName>(name: Name, request: CallArguments<Name>): Promise<Live<Replies[Name]>> {
  try {
    return { reply: await call(name, request) };
  } catch (error) {
    return { error: String(error) };
  }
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
