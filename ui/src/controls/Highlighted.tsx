import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";

/** What the page is being searched for. */
export const SearchWords = createContext("");

/** `text`, with each word of the search marked. It only ever makes text nodes. */
export function Highlighted({ text }: { text: string }): JSX.Element {
  const words = useContext(SearchWords).split(/\s+/).filter(Boolean);
  if (words.length === 0) return <>{text}</>;
  const pattern = new RegExp(`(${words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|")})`, "i");
  return <>{text.split(pattern).map((part, index) => (index % 2 ? <mark key={index}>{part}</mark> : part))}</>;
}
