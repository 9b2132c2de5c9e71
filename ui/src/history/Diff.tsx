import type { JSX } from "preact";
import { useLive } from "../live";
import type { Run } from "../protocol";

export function Diff({ run, path }: { run: Run; path: string }): JSX.Element | null {
  const { reply, error } = useLive("GetRun", { id: run.id }, ["run"]);
  if (error) return <p class="error">{error}</p>;
  const diff = reply?.files.find((file) => file.path === path)?.diff;
  return diff === undefined ? null : <DiffLines diff={diff} />;
}

export function DiffLines({ diff }: { diff: string }): JSX.Element {
  const lines = diff.replace(/\n$/, "").split(/\r?\n/);
  // What comes before the first hunk's lines names the file, which the row above has done.
  const start = lines.findIndex((line) => line.startsWith("@@")) + 1;
  return <div class="diff">{lines.slice(start).map(diffLine)}</div>;
}

function diffLine(line: string, index: number): JSX.Element {
  if (line.startsWith("+")) return <ins key={index}>{line.slice(1)}</ins>;
  if (line.startsWith("-")) return <del key={index}>{line.slice(1)}</del>;
  return <span key={index}>{line.startsWith("@@") ? "⋯" : line.slice(1)}</span>;
}
