import type { JSX } from "preact";
import { Highlighted } from "./Highlighted";

/** A memory's description, or a change's reason: plain text, but for what stands in backticks. */
export function Title({ text }: { text: string }): JSX.Element {
  const part = (own: string, index: number): JSX.Element => {
    const marked = <Highlighted key={index} text={own} />;
    return index % 2 ? <code key={index}>{marked}</code> : marked;
  };
  return <>{text.split(/`([^`]+)`/).map(part)}</>;
}
