export function once<T>(read: () => T): () => T {
  let seen: { value: T } | undefined;
  return () => (seen ??= { value: read() }).value;
}
