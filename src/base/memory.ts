/** Gives each owner a value of its own, which is made on first use and goes with the owner. */
export function onePerOwner<Value>(make: () => Value): (owner: object) => Value {
  const values = new WeakMap<object, Value>();
  return (owner) => {
    if (!values.has(owner)) values.set(owner, make());
    return values.get(owner) as Value;
  };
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
