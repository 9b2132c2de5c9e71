/** Numbers, times and names as people read them. */

// A POSIX locale reaches the page as "C" or "c", which Intl refuses.
const locale = /^[a-z]{2,3}(-[a-z0-9]{2,8})*$/i.test(navigator.language) ? navigator.language : "en";
const numbers = new Intl.NumberFormat(locale);
const times = new Intl.DateTimeFormat(locale, { hour: "numeric", minute: "2-digit" });
const days = new Intl.DateTimeFormat(locale, { month: "short", day: "numeric" });
const oldDays = new Intl.DateTimeFormat(locale, { year: "numeric", month: "short", day: "numeric" });

export function number(value: number): string {
  return numbers.format(value);
}

export function count(value: number, one: string, many = `${one}s`): string {
  return `${number(value)} ${value === 1 ? one : many}`;
}

export function dollars(amount: number): string {
  return amount > 0 && amount < 0.01 ? "<$0.01" : `$${amount.toFixed(2)}`;
}

export function day(at: Date): string {
  return (at.getFullYear() === new Date().getFullYear() ? days : oldDays).format(at);
}

/** The time, with the date unless that is today. */
export function moment(at: number): string {
  const date = new Date(at);
  return date.toDateString() === new Date().toDateString() ? times.format(date) : `${day(date)}, ${times.format(date)}`;
}

export function lastPart(path: string): string {
  return path.split(/[\\/]/).findLast((part) => part !== "") ?? path;
}

/** `area_context` becomes `Area context`. */
export function words(name: string): string {
  return capitalized(name.replaceAll(/[_.]/g, " ").replaceAll(/\b(usd|url)\b/g, (short) => short.toUpperCase()));
}

/** A file's name, a setting's key and memlamp's own name keep their case. */
export function capitalized(text: string): string {
  return text.replace(/^(?!memlamp)[a-z](?=[a-z]*( |$))/, (letter) => letter.toUpperCase());
}
