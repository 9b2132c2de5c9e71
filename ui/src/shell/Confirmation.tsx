import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { Button } from "../controls/Button";
import { Dialog } from "../controls/Dialog";
import { capitalized } from "../format";

interface Question {
  doubt: string;
  answer: (insists: boolean) => void;
}

let ask: ((question: Question) => void) | undefined;

/** Makes a request, and if the worker doubts it, asks the user and makes it again with `force`. */
export async function confirming<Reply>(request: (force: boolean) => Promise<Reply>): Promise<Reply | undefined> {
  try {
    return await request(false);
  } catch (error) {
    if (!(error instanceof Object && "doubt" in error)) throw error;
    const insists = await new Promise<boolean>((answer) => ask?.({ doubt: String(error.doubt), answer }));
    return insists ? request(true) : undefined;
  }
}

export function Confirmation(): JSX.Element | null {
  const [question, setQuestion] = useState<Question>();
  ask = setQuestion;
  if (!question) return null;
  const answer = (insists: boolean): void => {
    setQuestion(undefined);
    question.answer(insists);
  };
  return (
    <Dialog title="Share it anyway?" close={() => answer(false)}>
      <p>{capitalized(question.doubt)}. Once it is committed, everyone with the repository can read it.</p>
      <div class="actions">
        <span class="spring" />
        <Button press={() => answer(false)}>Cancel</Button>
        <Button look="danger" press={() => answer(true)}>
          Share anyway
        </Button>
      </div>
    </Dialog>
  );
}
