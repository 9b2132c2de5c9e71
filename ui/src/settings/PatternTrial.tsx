import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { tryPatterns } from "../api";

/** Shows what the redactor keeps of a sample, under the patterns as they are typed at this moment. */
export function PatternTrial({ patterns }: { patterns: string }): JSX.Element {
  const [sample, setSample] = useState("");
  const [result, setResult] = useState<JSX.Element>();
  useEffect(() => {
    if (sample === "") return setResult(undefined);
    let isLatest = true;
    const show = (next: JSX.Element): void => {
      if (isLatest) setResult(next);
    };
    tryPatterns(patterns, sample).then(
      (kept) => show(kept === sample ? <span class="faint">Nothing is redacted.</span> : <code>{kept}</code>),
      () => show(<span class="faint">Correct the patterns first.</span>),
    );
    return () => {
      isLatest = false;
    };
  }, [patterns, sample]);

  return (
    <div class="trial">
      <input
        aria-label="Try the patterns"
        placeholder="Try some text. It is not saved"
        spellcheck={false}
        autocomplete="off"
        value={sample}
        onInput={(event) => setSample(event.currentTarget.value)}
      />
      <output>{result}</output>
    </div>
  );
}
