import type { JSX } from "preact";
import { Unreadable } from "../controls/Empty";
import { lastPart, moment } from "../format";
import { useLive } from "../live";

/** The memories that a session was given, and why. */
export function Given({ session }: { session: string }): JSX.Element | null {
  const { reply, error } = useLive("ListUses", { session }, ["log", "memories"]);
  if (error) return <Unreadable error={error} />;
  if (!reply) return null;
  return (
    <ul>
      {reply.length === 0 && <li>No memory was recalled in this session.</li>}
      {reply.map(({ path, at, why }, place) => (
        <li key={place}>
          <time>{moment(at)}</time> <code title={path}>{lastPart(path)}</code>, because {why}
        </li>
      ))}
    </ul>
  );
}
