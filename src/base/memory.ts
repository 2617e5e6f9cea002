/** The value under `key`, which is made and stored on first use. */
export function remembered<Key, Value extends object>(
  values: { get(key: Key): Value | undefined; set(key: Key, value: Value): unknown },
  key: Key,
  make: () => NoInfer<Value>,
): Value {
  const value = values.get(key) ?? make();
  values.set(key, value);
  return value;
}

/** Gives each owner a value of its own, which is made on first use and goes with the owner. */
export function onePerOwner<Value extends object, Owner extends object = object>(
  make: (owner: Owner) => Value,
): (owner: Owner) => Value {
  const values = new WeakMap<object, Value>();
  return (owner) => remembered(values, owner, () => make(owner));
}

/** Lets those who ask at about the same time share one answer that is costly and may change. */
export class RecentAnswers<Answer> {
  private readonly answers = new Map<string, Answer>();

  /** For a promise, `keepMs` counts from when it settles. */
  constructor(private readonly keepMs: number) {}

  get(question: string, find: () => Answer): Answer {
    if (this.answers.has(question)) return this.answers.get(question) as Answer;
    const answer = find();
    this.answers.set(question, answer);
    const forgetSoon = (): void => void setTimeout(() => this.answers.delete(question), this.keepMs).unref();
    Promise.resolve(answer).then(forgetSoon, forgetSoon);
    return answer;
  }
}

export function once<T>(read: () => T): () => T {
  let seen: { value: T } | undefined;
  return () => (seen ??= { value: read() }).value;
}
