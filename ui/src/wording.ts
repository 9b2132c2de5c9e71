/** The worker words its messages for a terminal. These are the same messages, in terms of what the window offers. */

const REWORDINGS: [RegExp, string][] = [
  [/^Run \d+ /, "A run "],
  [/^See `memlamp runs --state held.*/, "Nothing is saved until you approve it."],
  [/then (run )?(?=`memlamp retry )/, "then press "],
  [/`memlamp retry RUN`/g, "Retry in History"],
  [/`memlamp reject RUN`/g, "Reject"],
  [/ with `memlamp config`/, " in Settings"],
  [/^Run `memlamp hosts on HOST`/, "Switch one on in Settings"],
  [/^Correct it in .*; `memlamp checks` lists them all/, "Open that memory, and change the check"],
  [/; `memlamp \w+` (lists|shows) them/, ""],
];

export function forWindow(message: string): string {
  return REWORDINGS.reduce((text, [pattern, words]) => text.replace(pattern, words), message);
}
