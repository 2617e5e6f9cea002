/** The part of a host to act on; all of it if empty. */
export interface Selection {
  busId?: string;
  runtimeId?: string;
  /** Several agents. Only for a reconciler that does not stay. */
  among?: ReadonlySet<string>;
}

/** Undefined for the whole host. */
export function selectedAgents({ busId, among }: Selection): string[] | undefined {
  return busId === undefined ? among && [...among] : [busId];
}

export function isSelected(selection: Selection, busId: string | null, runtimeId?: string | null): boolean {
  if (selection.busId !== undefined && selection.busId !== busId) return false;
  if (selection.among && !selection.among.has(busId ?? '')) return false;
  return selection.runtimeId === undefined || runtimeId === undefined || selection.runtimeId === runtimeId;
}
