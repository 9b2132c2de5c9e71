import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { ComponentChildren, JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Highlighted } from "./Highlighted";

/** A longer text is shown as it is, since parsing some texts takes more than linear time. */
const LONGEST = 50_000;

/** Markdown as elements that are built here. HTML stays text, and links and images show their address and load nothing. */
export function Markdown({ text }: { text: string }): JSX.Element {
  const tokens = useMemo(() => parse(text), [text]);
  return <div class="markdown">{tokens ? all(tokens) : <pre>{plain(text)}</pre>}</div>;
}

function parse(text: string): Token[] | undefined {
  try {
    return text.length > LONGEST ? undefined : Lexer.lex(text, { gfm: true, breaks: true });
  } catch {
    // Quotes that are nested thousands deep overflow the stack.
    return undefined;
  }
}

function plain(text: string): JSX.Element {
  return <Highlighted text={text} />;
}

function all(tokens: Token[]): ComponentChildren {
  return tokens.map((token) => one(token as MarkedToken));
}

function one(token: MarkedToken): ComponentChildren {
  switch (token.type) {
    case "space":
      return null;
    case "heading":
      return <h3>{all(token.tokens)}</h3>;
    case "paragraph":
      return <p>{all(token.tokens)}</p>;
    case "blockquote":
      return <blockquote>{all(token.tokens)}</blockquote>;
    case "list": {
      const items = token.items.map((item, index) => <li key={index}>{all(item.tokens)}</li>);
      return token.ordered ? <ol start={token.start || 1}>{items}</ol> : <ul>{items}</ul>;
    }
    case "table":
      return table(token);
    case "code":
      return <pre>{plain(token.text)}</pre>;
    case "codespan":
      return <code>{plain(token.text)}</code>;
    case "strong":
      return <strong>{all(token.tokens)}</strong>;
    case "em":
      return <em>{all(token.tokens)}</em>;
    case "del":
      return <del>{all(token.tokens)}</del>;
    case "br":
      return <br />;
    case "hr":
      return <hr />;
    case "link":
      return [all(token.tokens), token.text !== token.href && <span class="faint"> ({plain(token.href)})</span>];
    case "text":
      return token.tokens ? all(token.tokens) : plain(token.raw);
    case "escape":
      return plain(token.text);
    default:
      return plain(token.raw);
  }
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const row = (cells: Tokens.TableCell[], place: number): JSX.Element => (
    <tr key={place}>
      {cells.map((cell, index) =>
        cell.header ? <th key={index}>{all(cell.tokens)}</th> : <td key={index}>{all(cell.tokens)}</td>,
      )}
    </tr>
  );
  return (
    <table>
      <tbody>{[header, ...rows].map(row)}</tbody>
    </table>
  );
}
