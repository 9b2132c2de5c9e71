import type { JSX } from "preact";
import unlit from "../../../icons/quit.svg";
import { Prose } from "./Prose";

export function Empty({ title, text }: { title: string; text: string }): JSX.Element {
  return (
    <div class="empty" role="status">
      <img src={unlit} alt="" />
      <h2>{title}</h2>
      <p>
        <Prose text={text} />
      </p>
    </div>
  );
}

export function Unreadable({ error }: { error: string }): JSX.Element {
  return <Empty title="This could not be read" text={error} />;
}
