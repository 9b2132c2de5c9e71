import type { JSX } from "preact";

/** One of memlamp's own messages, with its commands set as code. It only ever makes text nodes. */
export function Prose({ text }: { text: string }): JSX.Element {
  return <>{text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}</>;
}
