/** The part of a host to act on; all of it if empty. */
export interface Selection {
  busId?: string;
  runtimeId?: string;
}

export function isSelected(selection: Selection, busId: string | null, runtimeId?: string | null): boolean {
  if (selection.busId !== undefined && selection.busId !== busId) return false;
  return selection.runtimeId === undefined || runtimeId === undefined || selection.runtimeId === runtimeId;
}
