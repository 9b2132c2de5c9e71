/** What people call each coding agent. The worker says so in its status, before any page is shown. */

import type { HostView } from "./protocol";

const names = new Map<string, string>();

export function learnHostNames(hosts: HostView[]): void {
  for (const { id, name } of hosts) names.set(id, name);
}

export function hostName(id: string): string {
  return names.get(id) ?? id;
}
